// colinmarc/hdfs on a nameservice, while its leader is killed.
package main

import (
	"fmt"
	"os"
	"time"

	"github.com/colinmarc/hdfs/v2"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func round(client *hdfs.Client, name string) error {
	file, err := client.Create(name)
	if err != nil {
		return err
	}
	if _, err = file.Write([]byte(name)); err != nil {
		return err
	}
	if err = file.Close(); err != nil {
		return err
	}
	content, err := client.ReadFile(name)
	if err == nil && string(content) != name {
		panic(name + " has the wrong bytes")
	}
	return err
}

func main() {
	client := must(hdfs.New(""))
	must(0, client.MkdirAll("/go", 0o755))
	open := must(client.Create("/go/open"))
	must(open.Write([]byte("before")))
	must(0, open.Flush())
	for number := 0; ; number++ {
		// The folder goes if the test fails.
		must(os.Stat(os.Args[1]))
		if _, err := os.Stat(os.Args[1] + "/stop"); err == nil {
			break
		}
		if err := round(client, fmt.Sprint("/go/", number)); err != nil {
			fmt.Printf("%q\n", err)
		} else {
			fmt.Println("ok")
		}
		time.Sleep(10 * time.Millisecond)
	}
	must(open.Write([]byte(" and after")))
	must(0, open.Close())
}
