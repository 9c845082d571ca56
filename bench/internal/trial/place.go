package trial

import (
	"cmp"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"

	"github.com/reconbench/reconbench/bench/internal/probe"
	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/internal/ports"
)

// Confinement says how the subject is kept to its trial.
type Confinement struct {
	Kind sandbox.Kind
	// Reads are the user's files and folders that it may read, and Dir is the one that it runs in, if any.
	Reads []string
	Dir   string
	// Ports are those of the user's loopback services that it may reach.
	Ports []int
}

// Place is what the harness provides for a subject. Its ports are on 127.0.0.1.
type Place struct {
	// Scratch is an empty folder that lasts for the trial.
	Scratch, Kubeconfig, CertDir, Files, TempDir    string
	MetricsPort, PprofPort, HealthPort, WebhookPort int
	Token, ControllerManager, NamespacePrefix       string
	// Namespace is where the subject runs, with its prefix.
	Namespace string
	// Args and Env are those of its container, and Mounted has the files of its volumes.
	Args         []string
	Env, Mounted map[string]string
}

// Launch is how to run and read a subject. An endpoint with no URL is not tried.
type Launch struct {
	Command, Env           []string
	Dir                    string
	Ready, Metrics, Wiring probe.Endpoint
	// FindMetrics says to look for them on the ports that it listens on, with the token of Metrics.
	FindMetrics bool
	// Pprof is the index, without its final slash.
	Pprof probe.Endpoint
	// Files holds what to write below the place's Files, by relative path.
	Files map[string]string
	// Secrets holds the values that must not be stored, each with a name to write in its place.
	Secrets map[string]string
}

func loopback(port int) string { return "127.0.0.1:" + strconv.Itoa(port) }

// makePlace prepares what every start of the subject shares: its files, and the sandbox around them.
func (t *trial) makePlace() error {
	p, root := &t.place, sandbox.Root(t.place.Scratch)
	p.Kubeconfig, p.CertDir = filepath.Join(p.Scratch, "kubeconfig"), root+webhook.PodFolder
	p.Files, p.ControllerManager = filepath.Join(p.Scratch, "files"), t.Cluster.Binaries.ControllerManager
	server, err := t.writeKubeconfig()
	if err != nil {
		return fmt.Errorf("writing the subject's kubeconfig: %w", err)
	}
	api, err := netip.ParseAddrPort(strings.TrimPrefix(server.Server, "https://"))
	if err != nil {
		return err
	}
	if p.TempDir = root + "/tmp"; t.Sandbox.Kind == sandbox.Namespaces {
		p.TempDir = "/tmp"
		p.Env = map[string]string{"HOSTNAME": t.container.Pod.Name, "KUBERNETES_SERVICE_HOST": api.Addr().String(), "KUBERNETES_SERVICE_PORT": strconv.Itoa(int(api.Port()))}
	}
	err = t.mountVolumes(map[string]string{
		accountFolder + "/token": t.container.Token, accountFolder + "/ca.crt": string(server.CertificateAuthorityData), accountFolder + "/namespace": p.Namespace,
	})
	if err != nil {
		return err
	}
	if p.WebhookPort = t.Install.WebhookPort; p.WebhookPort == 0 {
		err = choosePorts(&p.WebhookPort)
	}
	return cmp.Or(err, t.openSandbox(int(api.Port())))
}

func (t *trial) writeKubeconfig() (*clientcmdapi.Cluster, error) {
	config, err := clientcmd.Load(t.tap.Kubeconfig())
	if err != nil {
		return nil, err
	}
	current := config.Contexts[config.CurrentContext]
	if t.container.Token = config.AuthInfos[current.AuthInfo].Token; t.Install.Namespace != "" {
		current.Namespace = t.place.Namespace
	}
	return config.Clusters[current.Cluster], cmp.Or(t.redactor.addKubeconfig(t.tap.Kubeconfig()), clientcmd.WriteToFile(*config, t.place.Kubeconfig))
}

func (t *trial) openSandbox(apiPort int) (err error) {
	// Dials that come faster than they are looked up are dropped. The subject will try again.
	refused := make(chan netip.AddrPort, mostDials)
	own := t.container.Pod
	o := sandbox.Options{
		Kind: t.Sandbox.Kind, Scratch: t.place.Scratch, Reads: t.Sandbox.Reads, Ports: t.Sandbox.Ports,
		Hostname: own.Name, Namespace: own.Namespace, API: apiPort, Serve: t.tap.Serve, Resolve: t.resolve,
		Refused: func(to netip.AddrPort) {
			select {
			case refused <- to:
			default:
			}
		},
	}
	o.Address, _ = netip.ParseAddr(own.Status.PodIP) // Only a manager's Pod has one.
	for _, address := range t.resolveService("", "kubernetes", "default") {
		o.APIService = netip.AddrPortFrom(address, 443)
	}
	t.tasks.Go(func() { t.recordDials(refused) })
	t.sandbox, err = sandbox.Open(o)
	return err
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
