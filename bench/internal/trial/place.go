package trial

import (
	"fmt"
	"net/netip"
	"path/filepath"
	"strconv"
	"strings"

	"k8s.io/client-go/tools/clientcmd"

	"github.com/reconbench/reconbench/bench/internal/probe"
	"github.com/reconbench/reconbench/bench/internal/sandbox"
	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/internal/pod"
	"github.com/reconbench/reconbench/internal/ports"
)

// Place is what the harness provides for a subject. Its ports are on 127.0.0.1.
type Place struct {
	// Scratch is an empty folder that lasts for the trial.
	Scratch, Kubeconfig, CertDir, Files, TempDir    string
	MetricsPort, PprofPort, HealthPort, WebhookPort int
	Token, ControllerManager, NamespacePrefix       string
	// Namespace is where the subject runs, with its prefix.
	Namespace string
	// Container is its manager's, if it has one, and Env has the variables that a kubelet adds.
	Container pod.Container
	Env       map[string]string
	// VolumeRoot is empty if the volumes are at their own paths.
	VolumeRoot string
}

// Relocate leads a text's paths to where the volumes are.
func (p Place) Relocate(text string) string { return p.Container.Relocate(text, p.VolumeRoot) }

// Launch is how to run and read a subject. An endpoint with no URL is not tried.
type Launch struct {
	Command, Env   []string
	Ready, Metrics probe.Endpoint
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
func (in *instance) makePlace() error {
	p, root := &in.place, sandbox.Root(in.place.Scratch)
	p.Kubeconfig, p.CertDir = filepath.Join(p.Scratch, "kubeconfig"), root+webhook.PodFolder
	p.Files, p.ControllerManager = filepath.Join(p.Scratch, "files"), in.Cluster.Binaries.ControllerManager
	config, err := clientcmd.Load(in.tap.Kubeconfig())
	if err != nil {
		return err
	}
	current := config.Contexts[config.CurrentContext]
	server, user := config.Clusters[current.Cluster], config.AuthInfos[current.AuthInfo]
	in.redactor.add(map[string]string{user.Token: "credential", string(user.ClientKeyData): "credential"})
	if p.Container.Token = user.Token; in.versions[0].Namespace != "" {
		current.Namespace = p.Namespace
	}
	if err := clientcmd.WriteToFile(*config, p.Kubeconfig); err != nil {
		return fmt.Errorf("writing the subject's kubeconfig: %w", err)
	}
	api, err := netip.ParseAddrPort(strings.TrimPrefix(server.Server, "https://"))
	if err != nil {
		return err
	}
	if p.TempDir, p.VolumeRoot = root+"/tmp", root; in.Sandbox.Kind == sandbox.Namespaces {
		p.TempDir, p.VolumeRoot = "/tmp", ""
		p.Env = map[string]string{"HOSTNAME": p.Container.Pod.Name, "KUBERNETES_SERVICE_HOST": api.Addr().String(), "KUBERNETES_SERVICE_PORT": strconv.Itoa(int(api.Port()))}
	}
	if err := choosePorts(&p.WebhookPort); err != nil {
		return err
	}
	// The place is complete, and other goroutines read it from here on.
	err = in.mountVolumes(map[string]string{
		accountFolder + "/token": user.Token, accountFolder + "/ca.crt": string(server.CertificateAuthorityData), accountFolder + "/namespace": p.Namespace,
	})
	if err != nil {
		return err
	}
	return in.openSandbox(int(api.Port()))
}

func (in *instance) openSandbox(apiPort int) (err error) {
	// Dials that come faster than they are looked up are dropped. The subject will try again.
	refused := make(chan netip.AddrPort, maxDials)
	o, own := in.Sandbox, in.place.Container.Pod
	o.Scratch, o.Hostname, o.Namespace = in.place.Scratch, own.Name, own.Namespace
	o.API, o.Serve, o.Resolve = apiPort, in.tap.Serve, in.resolve
	o.Refused = func(to netip.AddrPort) {
		select {
		case refused <- to:
		default:
		}
	}
	o.Address, _ = netip.ParseAddr(own.Status.PodIP) // Only a manager's Pod has one.
	for _, address := range in.resolveService("", "kubernetes", "default") {
		o.APIService = netip.AddrPortFrom(address, 443)
	}
	in.tasks.Go(func() { in.recordDials(refused) })
	in.sandbox, err = sandbox.Open(o)
	return err
}

func choosePorts(wanted ...*int) (err error) {
	for _, port := range wanted {
		if *port, err = ports.Reserve(); err != nil {
			return fmt.Errorf("choosing a port for the subject: %w", err)
		}
	}
	return nil
}
