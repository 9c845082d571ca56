package envtest

import (
	"github.com/go-logr/logr"
	"k8s.io/klog/v2"
	ctrllog "sigs.k8s.io/controller-runtime/pkg/log"
)

// DiscardLibraryLogs silences the process-wide loggers of controller-runtime and client-go. A
// program that sets neither should call it before its first Start: controller-runtime's envtest
// logs there, and prints a stack trace when no logger was set in a process's first 30 seconds.
func DiscardLibraryLogs() {
	ctrllog.SetLogger(logr.Discard())
	klog.SetLogger(logr.New(ctrllog.NullLogSink{}))
}
