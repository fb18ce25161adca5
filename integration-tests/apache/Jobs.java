import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.security.Permission;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.examples.ExampleDriver;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.ArrayWritable;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.streaming.HadoopStreaming;
import org.apache.hadoop.util.ReflectionUtils;

/**
 * Runs many local jobs in one JVM. Each line of the input is `streaming`, an example or `copy`, and its arguments,
 * between bars. What the job prints is followed by a line with `exit` and its status.
 */
class Jobs {
  static final List<String> SETTINGS = List.of(
      "-Dhadoop.tmp.dir=" + java.nio.file.Path.of("tmp").toAbsolutePath(),
      "-Dmapreduce.client.completion.pollinterval=20",
      "-Dmapreduce.client.progressmonitor.pollinterval=20",
      "-Dmapreduce.task.io.sort.mb=2");

  /** The first status that the running job has tried to exit with. */
  static Integer status;

  static class Exit extends SecurityException {}

  @SuppressWarnings("removal")
  public static void main(String[] arguments) throws Exception {
    System.setErr(System.out);
    System.setSecurityManager(new SecurityManager() {
      @Override
      public void checkPermission(Permission permission) {}

      @Override
      public void checkExit(int code) {
        status = status == null ? code : status;
        throw new Exit();
      }
    });
    var input = new BufferedReader(new InputStreamReader(System.in));
    for (String line; (line = input.readLine()) != null; ) {
      status = null;
      try {
        run(new ArrayList<>(List.of(line.split("\\|"))));
      } catch (Exit exit) {
        // The status is noted.
      } catch (Throwable failure) {
        failure.printStackTrace();
        status = 1;
      }
      System.out.println("\nexit " + (status == null ? 0 : status));
    }
    System.setSecurityManager(null);
    System.exit(0);
  }

  static void run(List<String> words) throws Exception {
    if (words.get(0).equals("copy")) {
      copy(new Path(words.get(1)), new Path(words.get(2)));
      return;
    }
    words.addAll(1, SETTINGS);
    if (words.get(0).equals("streaming")) {
      HadoopStreaming.main(words.subList(1, words.size()).toArray(String[]::new));
    } else {
      ExampleDriver.main(words.toArray(String[]::new));
    }
  }

  /** Copies a SequenceFile through Java's own objects, and prints them. Arrays hold text. */
  static void copy(Path from, Path to) throws Exception {
    var config = new Configuration();
    try (var reader = new SequenceFile.Reader(config, SequenceFile.Reader.file(from));
        var writer = SequenceFile.createWriter(config, SequenceFile.Writer.file(to),
            SequenceFile.Writer.keyClass(reader.getKeyClass()),
            SequenceFile.Writer.valueClass(reader.getValueClass()),
            SequenceFile.Writer.compression(reader.getCompressionType()))) {
      Writable key = make(reader.getKeyClass());
      Writable value = make(reader.getValueClass());
      while (reader.next(key, value)) {
        System.out.println("record " + key + " " + (value instanceof ArrayWritable array ? List.of(array.get()) : value));
        writer.append(key, value);
      }
    }
  }

  static Writable make(Class<?> type) {
    return type == ArrayWritable.class ? new ArrayWritable(Text.class) : (Writable) ReflectionUtils.newInstance(type, null);
  }
}
