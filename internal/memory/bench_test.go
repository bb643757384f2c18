//go:build unix

package memory

import (
	"flag"
	"fmt"
	"runtime"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"office/internal/store"
	"office/internal/store/storetest"
)

var documents = flag.Int("documents", 100_000, "how many the large benchmarks hold")

func eachEngine(b *testing.B, bench func(*testing.B, office)) {
	storetest.BenchEachEngine(b, func(b *testing.B, options store.Options) { bench(b, newOffice(b, storetest.Open(b, options))) })
}

// timed runs work in b's loop, and reports the median time, and this process's CPU time.
func timed(b *testing.B, work func()) {
	var times []time.Duration
	before := cpuTime(b)
	for b.Loop() {
		began := time.Now()
		work()
		times = append(times, time.Since(began))
	}
	slices.Sort(times)
	b.ReportMetric(times[len(times)/2].Seconds()*1000, "p50-ms")
	b.ReportMetric((cpuTime(b)-before).Seconds()*1000/float64(b.N), "cpu-ms/op")
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func heapMB() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapInuse) / (1 << 20)
}

func BenchmarkAdd(b *testing.B) {
	eachEngine(b, func(b *testing.B, o office) {
		files, round := newProse().documents(5000), 0
		timed(b, func() {
			round++
			for i := range files {
				files[i].Name = fmt.Sprintf("notes/%d-%d.md", round, i)
			}
			o.addFiles(AddOptions{}, files...)
		})
		b.ReportMetric(float64(b.N*len(files))/b.Elapsed().Seconds(), "documents/s")
	})
}

// BenchmarkHybridSearch takes minutes to set up, and on Postgres much longer.
func BenchmarkHybridSearch(b *testing.B) {
	eachEngine(b, func(b *testing.B, o office) {
		p := newProse()
		for range *documents / 1000 {
			o.addFiles(AddOptions{}, p.documents(1000)...)
		}
		o.embedWith(noise(1024))
		o.embedAll()
		o.survey.use(openFeed())
		defer o.survey.use(nil)
		before, began := heapMB(), cpuTime(b)
		require.Empty(b, o.search(p.words(8)).Note)
		first := cpuTime(b) - began
		timed(b, func() { o.search(p.words(8)) })
		b.ReportMetric(heapMB()-before, "more-MB")
		b.ReportMetric(first.Seconds()*1000, "first-cpu-ms")
	})
}

func (o office) standing() {
	_, err := o.Standing(o.t.Context(), "", 8000)
	require.NoError(o.t, err)
}

func BenchmarkStanding(b *testing.B) {
	eachEngine(b, func(b *testing.B, o office) {
		o.writeFile(memoryPath, newProse().words(500))
		o.sync()
		timed(b, o.standing)
	})
}

// BenchmarkLargeFolder times what an office does with many files in review/. Standing
// is all that the start of a run asks of the library.
func BenchmarkLargeFolder(b *testing.B) {
	eachEngine(b, func(b *testing.B, o office) {
		p := newProse()
		o.writeFile(memoryPath, p.words(500))
		for i := range *documents {
			o.writeFile(fmt.Sprintf("review/%d.md", i), p.words(30))
		}
		defer o.survey.use(nil)
		start := func() {
			o.survey.use(openFeed())
			require.NoError(b, o.refresh(b.Context()))
		}
		start()
		require.NoError(b, o.finishIndex(b.Context()))
		b.Run("first scan", func(b *testing.B) {
			timed(b, start)
			b.ReportMetric(heapMB(), "heap-MB")
		})
		b.Run("search", func(b *testing.B) { timed(b, func() { o.search(p.words(8)) }) })
		b.Run("run start", func(b *testing.B) { timed(b, o.standing) })
	})
}
