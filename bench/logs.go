package main

import (
	"archive/zip"
	"bufio"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/tidwall/gjson"
)

// grep only counts the lines that name an exception.
var grep = &tool{name: "grep"}

func init() {
	register(benchCase{
		name: "driver-log-1gb", peers: []*tool{grep}, measure: measureLog,
		targets: []target{{"seconds", seconds, atMost(10)}, {"peak memory, MB", megabytes, atMost(100)}},
	})
}

// measureLog has the report read a driver's log with no table. It must count the repeats of the recorded failure right.
func measureLog(ctx context.Context, l *lab, c benchCase) (row, error) {
	if err := doctor.prepare(ctx, l); err != nil {
		return row{}, err
	}
	path := filepath.Join(l.dir, c.name+".log")
	log.Print("building ", path)
	repeats, err := writeLog(path, 1e9)
	if err != nil {
		return row{}, err
	}
	defer os.Remove(path)
	counting := &tool{live: func(output []byte) (totals, error) {
		if got := gjson.GetBytes(output, "engine_info.failures.#(ended_write==true).repeats").Int(); got != repeats {
			return totals{}, fmt.Errorf("it counts %d failed writes, and the log has %d", got, repeats)
		}
		return totals{}, nil
	}}
	log.Print("measuring ", c.name)
	var ours, theirs []measurement
	for range l.runs {
		m, err := l.once(ctx, counting, []string{l.binary, "report", "--logs", path, "--format", "json"}, "", totals{})
		// It would stop at the first match if its output went nowhere.
		kept := &tool{live: func([]byte) (totals, error) { return totals{}, nil }}
		peer, peerErr := l.once(ctx, kept, []string{"grep", "-cE", "Exception|Error", path}, "", totals{})
		if err = errors.Join(err, peerErr); err != nil {
			return row{}, err
		}
		ours, theirs = append(ours, m), append(theirs, peer)
	}
	return row{files: 1, tools: map[*tool]measurement{doctor: summarise(ours), grep: summarise(theirs)}}, nil
}

// writeLog repeats the INFO log of a real application with a failed write. After each repeat come warnings with long traces,
// of which half are the same and half are new.
func writeLog(path string, size int) (repeats int64, err error) {
	archive, err := zip.OpenReader("testdata/spark/failed_write_1.2.0.zip")
	if err != nil {
		return 0, err
	}
	defer archive.Close()
	recorded, err := fs.ReadFile(archive, "driver.log")
	if err = errors.Join(err, os.MkdirAll(filepath.Dir(path), 0o777)); err != nil {
		return 0, err
	}
	var frames []string
	for line := range strings.Lines(string(recorded)) {
		if strings.HasPrefix(line, "\tat ") && len(frames) < 60 {
			frames = append(frames, line)
		}
	}
	stack := strings.Join(frames, "")
	file, err := os.Create(path)
	if err != nil {
		return 0, err
	}
	w := bufio.NewWriterSize(file, 1<<20)
	for written := 0; written < size; repeats++ {
		_, _ = w.Write(recorded) // Flush has the error
		written += len(recorded)
		for i := range int64(40) {
			n, _ := fmt.Fprintf(w, "26/12/25 07:30:00 WARN Fetcher: Retrying after a failure\njava.io.IOException: reset by peer %d\n"+
				"\tat com.acme.Step%d.run(Step.java:1)\n%s", i, i%2*(repeats*40+i), stack)
			written += n
		}
	}
	return repeats, errors.Join(w.Flush(), file.Close())
}
