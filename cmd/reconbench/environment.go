package main

import (
	"os"
	"regexp"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
	"strings"
)

// clientSetting matches the variables by which client-go would change its protocol, its back-off or how it lists.
var clientSetting = regexp.MustCompile(`^(DISABLE_HTTP2|HTTP2_\w+_SECONDS|KUBE_CLIENT_BACKOFF_\w+|KUBE_FEATURE_\w+)$`)

// pinConnections keeps the user's shell from changing how the harness talks to the cluster and to the subject. The
// runtime reads GODEBUG again when it is set.
func pinConnections() {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); clientSetting.MatchString(name) {
			_ = os.Unsetenv(name)
		}
	}
	if settings, set := os.LookupEnv("GODEBUG"); set {
		kept := slices.DeleteFunc(strings.Split(settings, ","), func(setting string) bool { return strings.HasPrefix(setting, "http2") })
		_ = os.Setenv("GODEBUG", strings.Join(kept, ","))
	}
}

// collectLazily spends memory to leave more CPU for the subject, unless the user has chosen.
func collectLazily() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent(0))
		afterCollections(func(live uint64) { debug.SetGCPercent(gcPercent(live)) })
	}
}

// gcPercent allows from 80 to 400 MiB of garbage, if that is from half of the live heap to three times as much.
func gcPercent(live uint64) int {
	garbage := min(max(live, 80<<20), 400<<20)
	return int(min(max(100*garbage/max(1, live), 50), 300))
}

// afterCollections tells of the live heap whenever the collector has run.
func afterCollections(tell func(live uint64)) {
	runtime.AddCleanup(new(*int), func(struct{}) {
		sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(sample)
		tell(sample[0].Value.Uint64())
		afterCollections(tell)
	}, struct{}{})
}
