"""Keeps a Spark session warm. Each line of input has a query, its input file and its output folder, between tabs."""

import os
import sys

from pyspark.sql import SparkSession, functions

from .clusters import CORES


def main() -> None:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    settings = {
        "spark.driver.memory": "4g",
        "spark.sql.shuffle.partitions": CORES,
        "spark.ui.enabled": "false",
        "spark.ui.showConsoleProgress": "false",
    }
    spark = SparkSession.builder.master(f"local[{CORES}]").config(map=settings).getOrCreate()
    for request in sys.stdin:
        sql, source, target = request.rstrip("\n").split("\t")
        spark.read.text(source).toDF("line").createOrReplaceTempView("lines")
        rows = spark.sql(sql)
        rows.select(functions.concat_ws("\t", *rows.columns)).write.mode("overwrite").text(target)
        print("done", flush=True)
    spark.stop()


if __name__ == "__main__":
    main()
