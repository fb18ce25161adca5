// NNThroughputBenchmark's operations are open only to its own package.
package org.apache.hadoop.hdfs.server.namenode;

import java.lang.reflect.Field;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Scanner;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.IntStream;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.hdfs.DistributedFileSystem;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.namenode.NNThroughputBenchmark.OperationStatsBase;

/**
 * Runs one operation of NNThroughputBenchmark in two steps, so that its set-up is not measured. The arguments are the
 * operation, the threads and the calls per thread. Each input line is "prepare" or "run", and gets one line in answer.
 */
public class NameNodeCalls {
  public static void main(String[] args) throws Exception {
    int threads = Integer.parseInt(args[1]);
    int calls = Integer.parseInt(args[2]);
    Configuration conf = new HdfsConfiguration();
    NNThroughputBenchmark benchmark = new NNThroughputBenchmark(conf);
    Field namenode = NNThroughputBenchmark.class.getDeclaredField("clientProto");
    namenode.setAccessible(true);
    namenode.set(null, ((DistributedFileSystem) FileSystem.get(conf)).getClient().getNamenode());

    ExecutorService pool = Executors.newFixedThreadPool(threads);
    List<Callable<Void>> callers = List.of();
    try (Scanner lines = new Scanner(System.in)) {
      while (lines.hasNextLine()) {
        if (lines.nextLine().equals("prepare")) {
          // A used one would go on with other names than those of the files that it makes.
          callers = prepare(operation(benchmark, args[0], threads, threads * calls), threads, calls);
        } else {
          for (Future<Void> caller : pool.invokeAll(callers)) {
            caller.get();
          }
        }
        System.out.println("done");
      }
    } finally {
      pool.shutdown();
    }
  }

  private static List<Callable<Void>> prepare(OperationStatsBase operation, int threads, int calls) throws Exception {
    operation.generateInputs(IntStream.range(0, threads).map(thread -> calls).toArray());
    return IntStream.range(0, threads).<Callable<Void>>mapToObj(thread -> () -> {
      String argument = operation.getExecutionArgument(thread);
      for (int call = 0; call < calls; call++) {
        operation.executeOp(thread, call, argument);
      }
      return null;
    }).toList();
  }

  private static OperationStatsBase operation(NNThroughputBenchmark benchmark, String name, int threads, int count) {
    String unit = name.equals("mkdirs") ? "-dirs" : "-files";
    String line = "-op %s -threads %d %s %d".formatted(name, threads, unit, count);
    List<String> words = new ArrayList<>(Arrays.asList((name.equals("create") ? line + " -close" : line).split(" ")));
    return switch (name) {
      case "create" -> benchmark.new CreateFileStats(words);
      case "mkdirs" -> benchmark.new MkdirsStats(words);
      case "open" -> benchmark.new OpenFileStats(words);
      case "fileStatus" -> benchmark.new FileStatusStats(words);
      case "rename" -> benchmark.new RenameFileStats(words);
      case "delete" -> benchmark.new DeleteFileStats(words);
      default -> throw new IllegalArgumentException(name);
    };
  }
}
