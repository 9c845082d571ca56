// Command planted is the Greeting operator with a regression of your choice, to see what reconbench makes
// of it. `make calibrate` runs every one.
package main

import (
	"context"
	"flag"
	"log"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/reconbench/reconbench/examples/greeter/internal/greeting"
)

func main() {
	var options ctrl.Options
	var r regressed
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0", "where to serve metrics, or 0 for nowhere")
	flag.StringVar(&options.PprofBindAddress, "pprof-bind-address", "0", "where to serve pprof, or 0 for nowhere")
	extraGoroutine := flag.Bool("extra-goroutine", false, "start one more goroutine")
	retain := flag.Int("retain", 0, "hold on to this many bytes")
	series := flag.Int("series", 0, "serve this many more metric series")
	flag.BoolVar(&r.leak, "leak", false, "leak a goroutine in each reconcile")
	flag.BoolVar(&r.extraGet, "extra-get", false, "read the Greeting from the apiserver in each reconcile")
	flag.DurationVar(&r.delay, "delay", 0, "take this much longer in each reconcile")
	flag.BoolVar(&r.dropUpdates, "drop-updates", false, "act on creates only")
	flag.Parse()
	ctrl.SetLogger(zap.New())

	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), options)
	if err != nil {
		log.Fatal(err)
	}
	r.Client, r.live, r.ballast = mgr.GetClient(), mgr.GetAPIReader(), ballast(*retain)
	addSeries(*series)
	if *extraGoroutine {
		go idleForever()
	}
	if err := greeting.Register(mgr, &r); err != nil {
		log.Fatal(err)
	}
	if err := mgr.Start(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}

type regressed struct {
	greeting.Reconciler
	live    client.Reader
	ballast [][]byte

	leak, extraGet, dropUpdates bool
	delay                       time.Duration
}

func (r *regressed) Reconcile(ctx context.Context, g *greeting.Greeting) (ctrl.Result, error) {
	if r.dropUpdates && g.Generation > 1 {
		return ctrl.Result{}, nil
	}
	if r.leak {
		go awaitReply(make(chan struct{}))
	}
	if r.extraGet {
		if err := r.live.Get(ctx, client.ObjectKeyFromObject(g), &greeting.Greeting{}); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
	}
	time.Sleep(r.delay)
	return r.Reconciler.Reconcile(ctx, g)
}

func addSeries(count int) {
	gauges := prometheus.NewGaugeVec(prometheus.GaugeOpts{Name: "planted_info", Help: "One series for each id."}, []string{"id"})
	metrics.Registry.MustRegister(gauges)
	for id := range count {
		gauges.WithLabelValues(strconv.Itoa(id)).Set(1)
	}
}

func idleForever() { select {} }

func awaitReply(reply <-chan struct{}) { <-reply }

// ballast allocates in small pieces, as a cache does: one large block would be too easy for the sampler to find.
func ballast(bytes int) [][]byte {
	const piece = 1024
	pieces := make([][]byte, bytes/piece)
	for i := range pieces {
		pieces[i] = make([]byte, piece)
	}
	return pieces
}
