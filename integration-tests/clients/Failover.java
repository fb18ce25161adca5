import java.io.File;
import java.io.OutputStream;
import java.net.URI;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;

/** Apache's client on a nameservice, over RPC and WebHDFS, while its leader is killed. Any failure ends it. */
public class Failover {
  public static void main(String[] args) throws Exception {
    Configuration config = new HdfsConfiguration();
    FileSystem fs = FileSystem.get(config), web = FileSystem.get(URI.create("webhdfs://ns"), config);
    try (FSDataOutputStream open = fs.create(new Path("/java/open"))) {
      open.writeBytes("before");
      open.hflush();
      // The folder goes if the test fails.
      for (int number = 0; new File("cluster").exists() && !new File("stop").exists(); number++) {
        Path draft = new Path("/java/draft"), path = new Path("/java/" + number);
        byte[] content = path.toString().getBytes();
        try (OutputStream out = fs.create(draft, false)) {
          out.write(content);
        }
        if (!fs.rename(draft, path) || web.getFileStatus(path).getLen() != content.length) {
          throw new AssertionError(path + " is not there");
        }
        try (var in = fs.open(path)) {
          if (!Arrays.equals(in.readAllBytes(), content)) throw new AssertionError(path + " has the wrong bytes");
        }
        System.out.println("ok");
        Thread.sleep(10);
      }
      open.writeBytes(" and after");
    }
  }
}
