package trial

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/reconbench/reconbench/bench/internal/probe"
	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/internal/ports"
)

// Place is what the harness provides for a subject. Its ports are on 127.0.0.1.
type Place struct {
	// Scratch is an empty folder that lasts for the trial.
	Scratch, Kubeconfig, CertDir, Files             string
	MetricsPort, PprofPort, HealthPort, WebhookPort int
	Token, ControllerManager, NamespacePrefix       string
	// Namespace is where the subject runs, with its prefix.
	Namespace string
}

// Ports lists all that the subject is given.
func (p Place) Ports() []int { return []int{p.MetricsPort, p.PprofPort, p.HealthPort, p.WebhookPort} }

// Launch is how to run and read a subject. An endpoint with no URL is not tried.
type Launch struct {
	Command, Env           []string
	Dir                    string
	Ready, Metrics, Wiring probe.Endpoint
	// Pprof is the index, without its final slash.
	Pprof probe.Endpoint
	// Files holds what to write below the place's Files, by relative path.
	Files map[string]string
	// Secrets holds the values that must not be stored, each with a name to write in its place.
	Secrets map[string]string
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// makePlace prepares what every start of the subject shares.
func (t *trial) makePlace() error {
	t.place.Kubeconfig, t.place.CertDir = filepath.Join(t.place.Scratch, "kubeconfig"), webhook.Folder(t.place.Scratch)
	t.place.Files, t.place.ControllerManager = filepath.Join(t.place.Scratch, "files"), t.Cluster.Binaries.ControllerManager
	kubeconfig, err := t.kubeconfig()
	if err := cmp.Or(err, t.redactor.addKubeconfig(kubeconfig), os.WriteFile(t.place.Kubeconfig, kubeconfig, 0o600)); err != nil {
		return fmt.Errorf("writing the subject's kubeconfig: %w", err)
	}
	if t.place.WebhookPort = t.Install.WebhookPort; t.place.WebhookPort == 0 {
		return choosePorts(&t.place.WebhookPort)
	}
	return nil
}

func (t *trial) kubeconfig() ([]byte, error) {
	if t.Install.Namespace == "" {
		return t.tap.Kubeconfig(), nil
	}
	config, err := clientcmd.Load(t.tap.Kubeconfig())
	if err != nil {
		return nil, err
	}
	config.Contexts[config.CurrentContext].Namespace = t.place.Namespace
	return clientcmd.Write(*config)
}

// writeFiles runs before each start, because the addresses that they hold change.
func writeFiles(dir string, files map[string]string) error {
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := cmp.Or(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)); err != nil {
			return fmt.Errorf("writing the subject's files: %w", err)
		}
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
