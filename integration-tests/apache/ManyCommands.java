import java.io.ByteArrayOutputStream;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Paths;
import java.security.PrivilegedExceptionAction;
import java.util.Arrays;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FsShell;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.tools.*;
import org.apache.hadoop.io.*;
import org.apache.hadoop.io.SequenceFile.CompressionType;
import org.apache.hadoop.io.compress.*;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;
import org.apache.hadoop.yarn.client.cli.*;
import org.apache.hadoop.yarn.webapp.util.WebServiceClient;

/**
 * Runs many of Apache's commands in one JVM. Each line of FOLDER/commands is a user, a tool and its words, between
 * tabs. Line N leaves FOLDER/N.out, N.err and N.code.
 */
public class ManyCommands {
  public static void main(String[] args) throws Exception {
    Configuration site = new JobConf(new HdfsConfiguration());
    site.size(); // Reads the files now, so that the copies need not.
    List<String> lines = Files.readAllLines(Paths.get(args[0], "commands"));
    PrintStream stderr = System.err;
    for (int n = 0; n < lines.size(); n++) {
      String[] words = lines.get(n).split("\t", -1);
      ByteArrayOutputStream out = new ByteArrayOutputStream(), err = new ByteArrayOutputStream();
      System.setOut(new PrintStream(out, true, "UTF-8"));
      System.setErr(new PrintStream(err, true, "UTF-8"));
      int code;
      try {
        Configuration config = new Configuration(site);
        PrivilegedExceptionAction<Integer> run =
            () -> ToolRunner.run(config, tool(words[1], config), Arrays.copyOfRange(words, 2, words.length));
        code = UserGroupInformation.createRemoteUser(words[0]).doAs(run);
      } finally {
        System.setErr(stderr);
      }
      Files.write(Paths.get(args[0], n + ".out"), out.toByteArray());
      Files.write(Paths.get(args[0], n + ".err"), err.toByteArray());
      Files.writeString(Paths.get(args[0], n + ".code"), Integer.toString(code & 0xff));
      FileSystem.closeAll();
    }
  }

  static Tool tool(String name, Configuration config) throws Exception {
    switch (name) {
      case "dfs": return new FsShell();
      case "dfsadmin": return new DFSAdmin();
      case "storagepolicies": return new StoragePolicyAdmin(config);
      case "crypto": return new CryptoAdmin(config);
      case "job": return new JobClient();
      case "application": return printing(new ApplicationCLI());
      case "node": return printing(new NodeCLI());
      case "queue": return printing(new QueueCLI());
      case "rmadmin": return new RMAdminCLI();
      case "logs":
        WebServiceClient.initialize(config);
        return new LogsCLI();
      case "samples": return new Samples();
      default:
        var getConf = GetConf.class.getDeclaredConstructor(Configuration.class);
        getConf.setAccessible(true);
        return getConf.newInstance(config);
    }
  }

  static Tool printing(YarnCLI tool) {
    tool.setSysOutPrintStream(System.out);
    tool.setSysErrPrintStream(System.err);
    return tool;
  }

  /** Writes compressed files and SequenceFiles into a folder. zstd would need Hadoop's native library. */
  static class Samples extends Configured implements Tool {
    public int run(String[] args) throws Exception {
      Path folder = new Path(args[0]);
      FileSystem fs = folder.getFileSystem(getConf());
      for (String name : List.of("default", "gzip", "bzip2", "snappy", "lz4")) {
        CompressionCodec codec = new CompressionCodecFactory(getConf()).getCodecByName(name);
        StringBuilder text = new StringBuilder();
        for (int n = 0; n < 50_000; n++) text.append(n * 7919L).append('\n');
        try (OutputStream out = codec.createOutputStream(fs.create(new Path(folder, "text" + codec.getDefaultExtension())))) {
          out.write("one write that is short, then one that is longer than a chunk\n".getBytes());
          out.write(text.toString().getBytes());
        }
        for (CompressionType type : CompressionType.values()) {
          int count = type == CompressionType.RECORD ? 5 : 10_000;
          write(new Path(folder, name + type), SequenceFile.Writer.compression(type, codec), count, new Text("é"), new LongWritable(-5));
        }
      }
      Writable[] values = {
        NullWritable.get(), new BooleanWritable(true), new ByteWritable((byte) -1), new ShortWritable((short) -300),
        new VIntWritable(-70_000), new VLongWritable(1L << 40), new BytesWritable(new byte[] {0, 10, -1}),
        new FloatWritable(0.1f), new FloatWritable(1e7f), new DoubleWritable(1e-4), new DoubleWritable(-12345.678),
        new DoubleWritable(Double.NEGATIVE_INFINITY), new DoubleWritable(3), MD5Hash.digest("a"),
      };
      for (int n = 0; n < values.length; n++) {
        write(new Path(folder, "value" + n), SequenceFile.Writer.compression(CompressionType.NONE), 1, new IntWritable(n), values[n]);
      }
      return 0;
    }

    void write(Path file, SequenceFile.Writer.Option compression, int count, Writable key, Writable value) throws Exception {
      try (var out = SequenceFile.createWriter(getConf(), SequenceFile.Writer.file(file), compression,
          SequenceFile.Writer.keyClass(key.getClass()), SequenceFile.Writer.valueClass(value.getClass()))) {
        for (int n = 0; n < count; n++) out.append(key, value);
      }
    }
  }
}
