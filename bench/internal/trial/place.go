package trial

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"strconv"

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
	api := in.tap.Address()
	if p.TempDir, p.VolumeRoot = root+"/tmp", root; in.Sandbox.Kind == sandbox.Namespaces {
		p.TempDir, p.VolumeRoot = "/tmp", ""
		p.Env = map[string]string{"HOSTNAME": p.Container.Pod.Name, "KUBERNETES_SERVICE_HOST": api.IP.String(), "KUBERNETES_SERVICE_PORT": strconv.Itoa(api.Port)}
	}
	err := errors.Join(os.MkdirAll(root+"/run", 0o755), os.MkdirAll(root+"/var", 0o755), os.Symlink("../run", root+"/var/run"))
	if err := cmp.Or(err, choosePorts(&p.WebhookPort), in.writeCredentials()); err != nil {
		return err
	}
	// The place is complete, and other goroutines read it from here on.
	if err := in.mountVolumes(); err != nil {
		return err
	}
	return in.openSandbox(api.Port)
}

const accountFolder = "/var/run/secrets/kubernetes.io/serviceaccount"

// writeCredentials gives the subject those of the tap's present holder, as a kubeconfig and as the files of a Pod.
func (in *instance) writeCredentials() error {
	in.volumes.mu.Lock()
	defer in.volumes.mu.Unlock()
	p := &in.place
	config, err := clientcmd.Load(in.tap.Kubeconfig())
	if err != nil {
		return err
	}
	current := config.Contexts[config.CurrentContext]
	token, authority := config.AuthInfos[current.AuthInfo].Token, config.Clusters[current.Cluster].CertificateAuthorityData
	in.redactor.Add(token, "credential")
	if p.Container.Token = token; in.version.Load().Namespace != "" {
		current.Namespace = p.Namespace
	}
	text, err := clientcmd.Write(*config)
	account := map[string]string{accountFolder + "/token": token, accountFolder + "/ca.crt": string(authority), accountFolder + "/namespace": p.Namespace}
	return cmp.Or(err, writeMounts(p.Scratch, []pod.Mount{{Files: map[string]string{"/" + filepath.Base(p.Kubeconfig): string(text)}}}),
		writeMounts(sandbox.Root(p.Scratch), []pod.Mount{{Files: account}}))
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
