"""Word count, for `spark-submit`: IN OUT."""

import sys
from operator import add

from pyspark import SparkContext

spark = SparkContext()
words = spark.textFile(sys.argv[1], 1).flatMap(str.split).map(lambda word: (word, 1))
counts = words.reduceByKey(add).map(lambda pair: f"{pair[0]}\t{pair[1]}")
counts.saveAsTextFile(sys.argv[2])
spark.stop()
