import java.io.IOException;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.input.KeyValueTextInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.mapreduce.lib.partition.InputSampler;
import org.apache.hadoop.mapreduce.lib.partition.TotalOrderPartitioner;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** IN OUT: sorts lines that have no tabs, into part files that are in order among each other. */
public class SortLines extends Configured implements Tool {
  public static class KeyOnly extends Mapper<Text, Text, Text, NullWritable> {
    @Override
    protected void map(Text line, Text nothing, Context out) throws IOException, InterruptedException {
      out.write(line, NullWritable.get());
    }
  }

  @Override
  public int run(String[] paths) throws Exception {
    Job job = Job.getInstance(getConf());
    job.setJarByClass(SortLines.class);
    // The sampler sees the input's keys, so the line has to be the key.
    job.setInputFormatClass(KeyValueTextInputFormat.class);
    job.setMapperClass(KeyOnly.class);
    job.setOutputKeyClass(Text.class);
    job.setOutputValueClass(NullWritable.class);
    job.setPartitionerClass(TotalOrderPartitioner.class);
    FileInputFormat.addInputPath(job, new Path(paths[0]));
    FileOutputFormat.setOutputPath(job, new Path(paths[1]));
    TotalOrderPartitioner.setPartitionFile(job.getConfiguration(), new Path(paths[1] + "-partitions"));
    InputSampler.writePartitionFile(job, new InputSampler.SplitSampler<Text, Text>(10_000, 16));
    return job.waitForCompletion(false) ? 0 : 1;
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new SortLines(), arguments));
  }
}
