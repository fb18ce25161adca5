import java.io.IOException;
import java.util.Iterator;
import org.apache.hadoop.conf.Configured;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.LongWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapReduceBase;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapreduce.Job;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormat;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormat;
import org.apache.hadoop.util.Tool;
import org.apache.hadoop.util.ToolRunner;

/** Counts equal lines with the `mapred` API, then shouts the counts with the `mapreduce` API: IN COUNTS SHOUTS. */
public class BothApis extends Configured implements Tool {
  public static class Count extends MapReduceBase
      implements org.apache.hadoop.mapred.Reducer<Text, LongWritable, Text, LongWritable> {
    public void reduce(Text line, Iterator<LongWritable> offsets, OutputCollector<Text, LongWritable> out, Reporter reporter)
        throws IOException {
      long count = 0;
      for (; offsets.hasNext(); offsets.next()) count++;
      out.collect(line, new LongWritable(count));
    }
  }

  public static class Shouter extends Mapper<LongWritable, Text, Text, Text> {
    protected void map(LongWritable offset, Text line, Context context) throws IOException, InterruptedException {
      context.getCounter("Ours", "owed").increment(-1);
      context.write(new Text(Shout.of(line.toString())), null);
    }
  }

  public int run(String[] paths) throws Exception {
    JobConf counting = new JobConf(getConf(), BothApis.class);
    counting.setMapperClass(org.apache.hadoop.mapred.lib.InverseMapper.class);
    counting.setReducerClass(Count.class);
    counting.setOutputKeyClass(Text.class);
    counting.setOutputValueClass(LongWritable.class);
    counting.setNumMapTasks(1);
    org.apache.hadoop.mapred.FileInputFormat.setInputPaths(counting, paths[0]);
    org.apache.hadoop.mapred.FileOutputFormat.setOutputPath(counting, new Path(paths[1]));
    JobClient.runJob(counting);

    Job shouting = Job.getInstance(getConf());
    shouting.setJarByClass(BothApis.class);
    shouting.setMapperClass(Shouter.class);
    shouting.setNumReduceTasks(0);
    FileInputFormat.setInputPaths(shouting, paths[1]);
    FileOutputFormat.setOutputPath(shouting, new Path(paths[2]));
    return shouting.waitForCompletion(true) ? 0 : 1;
  }

  public static void main(String[] arguments) throws Exception {
    System.exit(ToolRunner.run(new BothApis(), arguments));
  }
}
