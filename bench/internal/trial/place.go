package trial

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/reconbench/reconbench/bench/internal/probe"
	"github.com/reconbench/reconbench/internal/ports"
)

// Place is what the harness provides for a subject. Its ports are on 127.0.0.1.
type Place struct {
	// Scratch is an empty folder that lasts for the trial.
	Scratch, Kubeconfig, CertDir                    string
	MetricsPort, PprofPort, HealthPort, WebhookPort int
	Token, ControllerManager, NamespacePrefix       string
}

// Launch is how to run and read a subject. An endpoint with no URL is not tried.
type Launch struct {
	Command, Env           []string
	Dir                    string
	Ready, Metrics, Wiring probe.Endpoint
	// Pprof is the index, without its final slash.
	Pprof probe.Endpoint
	// Secrets holds the values that must not be stored, each with a name to write in its place.
	Secrets map[string]string
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// makePlace prepares what every start of the subject shares.
func (t *trial) makePlace() error {
	t.place.Kubeconfig, t.place.CertDir = filepath.Join(t.place.Scratch, "kubeconfig"), certDir(t.place.Scratch)
	t.place.ControllerManager = t.Cluster.Binaries.ControllerManager
	kubeconfig := t.tap.Kubeconfig()
	if err := cmp.Or(t.redactor.addKubeconfig(kubeconfig), os.WriteFile(t.place.Kubeconfig, kubeconfig, 0o600)); err != nil {
		return fmt.Errorf("writing the subject's kubeconfig: %w", err)
	}
	if t.place.WebhookPort = t.Install.WebhookPort; t.place.WebhookPort == 0 {
		return choosePorts(&t.place.WebhookPort)
	}
	return nil
}

func choosePorts(wanted ...*int) (err error) {
	for _, port := range wanted {
		if *port, err = ports.Reserve(); err != nil {
			return fmt.Errorf("choosing a port for the subject: %w", err)
		}
	}
	return nil
}
