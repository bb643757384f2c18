package api

import (
	"fmt"
	"io"
	"net/http"
	"runtime"
	"runtime/metrics"
	"strconv"
	"strings"

	"office/internal/desk"
)

// Metrics returns the handler for Prometheus. It answers only the owner.
func Metrics(d *desk.Desk, version string) http.Handler {
	return guarded(d, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		all, err := d.Metrics(r.Context())
		if err != nil {
			refuse(w, desk.HTTPStatus(err), d.Config().Redact(err.Error()))
			return
		}
		heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
		metrics.Read(heap)
		w.Header().Set("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
		for _, metric := range append(all,
			desk.Metric{Name: "build_info", Help: "The running binary.", Label: "version", Samples: []desk.Sample{{Label: version, Value: 1}}},
			desk.Gauge("goroutines", "Goroutines in this process.", runtime.NumGoroutine()),
			desk.Gauge("heap_bytes", "Memory that this process's objects take.", heap[0].Value.Uint64()),
		) {
			writeMetric(w, metric)
		}
	}))
}

func writeMetric(w io.Writer, metric desk.Metric) {
	name, kind := "office_"+metric.Name, "gauge"
	if strings.HasSuffix(name, "_total") {
		kind = "counter"
	}
	fmt.Fprintf(w, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, metric.Help, kind)
	for _, sample := range metric.Samples {
		labels := ""
		if metric.Label != "" {
			labels = fmt.Sprintf("{%s=%q}", metric.Label, sample.Label)
		}
		fmt.Fprintf(w, "%s%s %s\n", name, labels, strconv.FormatFloat(sample.Value, 'f', -1, 64))
	}
}
