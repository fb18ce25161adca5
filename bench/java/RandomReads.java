import java.util.Scanner;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

/** FILE: the twin of the client library's `random_reads` example. */
public class RandomReads {
  static final int READS = 50_000;

  public static void main(String[] arguments) throws Exception {
    FileSystem fs = FileSystem.get(new Configuration());
    Path path = new Path(arguments[0]);
    byte[] piece = new byte[4096];
    long offsets = fs.getFileStatus(path).getLen() - piece.length;
    try (FSDataInputStream file = fs.open(path)) {
      var requests = new Scanner(System.in);
      while (requests.hasNextLine()) {
        requests.nextLine();
        long sum = 0;
        for (long index = 0; index < READS; index++) {
          file.readFully(index * 2_654_435_761L % offsets, piece);
          sum += piece[(int) (index % piece.length)] & 0xff;
        }
        System.out.println(sum);
      }
    }
  }
}
