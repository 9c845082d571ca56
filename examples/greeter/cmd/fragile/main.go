// Command fragile is a Greeting operator with a bug of your choice that only a fault brings out, to see what
// `reconbench hunt` makes of it. With no --bug it is sound. `make calibrate` hunts in every one.
package main

import (
	"flag"
	"log"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	"github.com/reconbench/reconbench/examples/greeter/internal/greeting"
)

func main() {
	var options ctrl.Options
	r := &reconciler{handled: map[string]int64{}}
	flag.StringVar(&options.Metrics.BindAddress, "metrics-bind-address", "0", "where to serve metrics, or 0 for nowhere")
	flag.StringVar(&r.bug, "bug", "", "the kind of fault that it does not survive, as hunt names it, or panic or loop")
	flag.Parse()
	if !slices.Contains([]string{"", "crash", "error", "timeout", "refusal", "downtime", "relist", "lag", "never-ready", "panic", "loop"}, r.bug) {
		log.Fatalf("there is no bug %q", r.bug)
	}
	ctrl.SetLogger(zap.New())

	mgr, err := ctrl.NewManager(ctrl.GetConfigOrDie(), options)
	if err != nil {
		log.Fatal(err)
	}
	greeting.AddToScheme(mgr.GetScheme())
	r.Client, r.live = mgr.GetClient(), mgr.GetAPIReader()
	err = ctrl.NewControllerManagedBy(mgr).
		For(&greeting.Greeting{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).
		Owns(&corev1.ConfigMap{}).Owns(&appsv1.Deployment{}).Owns(&corev1.ServiceAccount{}).
		Complete(r)
	if err != nil {
		log.Fatal(err)
	}
	if err := mgr.Start(ctrl.SetupSignalHandler()); err != nil {
		log.Fatal(err)
	}
}
