// Package plane runs etcd, kube-apiserver and kube-controller-manager so that none outlives this process.
//
// controller-runtime's envtest starts the first two, but through a launcher script, which leaves a
// watcher beside each program. The watcher kills it once the lifeline, a FIFO that only this process
// holds open, is closed: by Stop, by a cancelled start, or by the kernel when this process dies.
package plane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	crenvtest "sigs.k8s.io/controller-runtime/pkg/envtest"

	"github.com/reconbench/reconbench/envtest/internal/kube"
	"github.com/reconbench/reconbench/envtest/tempdir"
	"github.com/reconbench/reconbench/internal/disk"
	"github.com/reconbench/reconbench/internal/ports"
)

const killTimeout = 10 * time.Second

// Options name the binaries, the range of cluster IPs, and flags for the apiserver beyond ours.
type Options struct {
	APIServer, Etcd string
	Services        netip.Prefix
	APIServerFlags  map[string]string
	// Bare is for a plane on which nothing will make the default ServiceAccounts.
	Bare bool
}

// Plane is a running control plane.
type Plane struct {
	// Client, Config and Kubeconfig are the administrator's.
	Client     *kube.Clients
	Config     *rest.Config
	Kubeconfig []byte
	// Failed delivers an error for each program that dies before Stop.
	Failed chan error

	servers    crenvtest.ControlPlane
	grpc       *http.Transport // to etcd
	gateway    *http.Transport // to etcd, for JSON
	egress     *http.Server    // for the apiserver's own calls
	work, data *tempdir.Dir
	lifeline   *os.File
	programs   []*program // in the order they start
	stopping   atomic.Bool
}

// Start returns once the apiserver is healthy. Only ctx bounds the wait.
func Start(ctx context.Context, o Options) (*Plane, error) {
	tempdir.Sweep(memoryDisk)
	p := &Plane{grpc: newGRPCTransport(), gateway: &http.Transport{}, egress: &http.Server{Handler: http.HandlerFunc(tunnel)}, Failed: make(chan error, 3)}
	if err := p.start(ctx, o); err != nil {
		_ = p.Stop() // the cause matters more than a folder that the next Start removes
		return nil, err
	}
	return p, nil
}

func (p *Plane) start(ctx context.Context, o Options) error {
	if err := p.makeFolders(); err != nil {
		return err
	}
	etcd, etcdErr := p.add("etcd", o.Etcd)
	apiServer, apiServerErr := p.add("kube-apiserver", o.APIServer)
	egressFile, egressErr := p.guardEgress()
	// Another program could take a port of envtest's choice before it is used.
	clients, clientsErr := reserve()
	peers, peersErr := reserve()
	api, apiErr := reserve()
	if err := cmp.Or(etcdErr, apiServerErr, egressErr, clientsErr, peersErr, apiErr); err != nil {
		return err
	}
	p.servers = crenvtest.ControlPlane{
		Etcd:      &crenvtest.Etcd{Path: etcd.launcher, URL: clients.URL("http", ""), DataDir: p.data.Path, Out: etcd.output, Err: etcd.output, StartTimeout: time.Hour, StopTimeout: time.Second},
		APIServer: &crenvtest.APIServer{Path: apiServer.launcher, CertDir: p.work.Path, Out: apiServer.output, Err: apiServer.output, StartTimeout: time.Hour, StopTimeout: time.Second},
	}
	p.servers.APIServer.ListenAddr = api
	// A lone member still waits out an election before it serves.
	p.servers.Etcd.Configure().Set("heartbeat-interval", "20").Set("election-timeout", "100").Set("listen-peer-urls", "http://"+peers.HostPort())
	configureAPIServer(p.servers.APIServer.Configure(), o, egressFile)

	// envtest cannot be cancelled, but soon fails without its processes.
	keep := context.AfterFunc(ctx, func() { p.lifeline.Close() })
	if err := p.boot(ctx); !keep() || err != nil {
		return p.explainStart(ctx, cmp.Or(context.Cause(ctx), err))
	}
	p.watch(etcd)
	p.watch(apiServer)
	return nil
}

func reserve() (crenvtest.ListenAddr, error) {
	port, err := ports.Reserve()
	return crenvtest.ListenAddr{Address: "127.0.0.1", Port: strconv.Itoa(port)}, err
}

// boot does the part of envtest's Environment.Start that is needed here. The whole would also write webhook
// certificates to a temporary folder, which no sweep could tell from that of a user's own test.
func (p *Plane) boot(ctx context.Context) error {
	if err := p.servers.Start(); err != nil {
		return err
	}
	admin, err := p.servers.AddUser(crenvtest.User{Name: "admin", Groups: []string{"system:masters"}}, &rest.Config{QPS: -1, WarningHandlerWithContext: rest.NoWarnings{}})
	if err != nil {
		return fmt.Errorf("adding the administrator: %w", err)
	}
	p.Config = admin.Config()
	if p.Kubeconfig, err = admin.KubeConfig(); err != nil {
		return err
	}
	if p.Client, err = kube.NewClients(p.Config); err != nil {
		return err
	}
	return retry(ctx, 30*time.Second, func(ctx context.Context) error {
		_, err := p.Client.CoreV1().Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		return err
	})
}

func (p *Plane) explainStart(ctx context.Context, err error) error {
	_ = p.kill() // for the end of the logs
	for _, program := range slices.Backward(p.programs) {
		switch {
		case !disk.Exists(program.pidFile): // It was never launched.
		case errors.Is(ctx.Err(), context.Canceled):
			return err
		case ctx.Err() != nil || p.Config != nil:
			return fmt.Errorf("%w: %w", err, program.explain("did not get ready"))
		default:
			return program.explain("did not start")
		}
	}
	if errors.Is(err, os.ErrPermission) {
		return fmt.Errorf("set TMPDIR to a folder in which programs may run: %w", err)
	}
	return err
}

func (p *Plane) makeFolders() (err error) {
	if p.work, err = tempdir.New(os.TempDir(), "cluster"); err != nil {
		return err
	}
	if p.data, err = tempdir.New(dataParent(), "cluster"); err != nil {
		return err
	}
	lifeline := filepath.Join(p.work.Path, "lifeline")
	err = errors.Join(
		os.Mkdir(filepath.Join(p.work.Path, "bin"), 0o700),
		os.Mkdir(filepath.Join(p.work.Path, "launch"), 0o700),
		unix.Mkfifo(lifeline, 0o600))
	if err != nil {
		return fmt.Errorf("preparing %s: %w", p.work.Path, err)
	}
	p.lifeline, err = os.OpenFile(lifeline, os.O_RDWR, 0)
	return err
}

// watch reports the death of a program that has started.
func (p *Plane) watch(program *program) {
	program.output.Close()
	go func() {
		<-program.ended
		if !p.stopping.Load() {
			p.Failed <- program.explain("died")
		}
	}()
}

// While runs a step of the start-up, and cuts it short with the cause if a program dies.
func (p *Plane) While(ctx context.Context, step func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	done := make(chan error, 1)
	go func() { done <- step(ctx) }()
	select {
	case err := <-done:
		if err != nil && ctx.Err() != nil {
			return fmt.Errorf("%w: %w", context.Cause(ctx), err)
		}
		return err
	case err := <-p.Failed:
		cancel(err)
		<-done
		return err
	}
}

// kill ends every program.
func (p *Plane) kill() (err error) {
	p.stopping.Store(true)
	p.lifeline.Close()
	for _, program := range p.programs {
		program.output.Close()
		select {
		case <-program.ended:
		case <-time.After(killTimeout):
			err = errors.Join(err, fmt.Errorf("%s did not end when killed", program.name))
		}
	}
	return err
}

// Stop kills the programs, since nothing they hold is worth a graceful end, and removes their files.
func (p *Plane) Stop() error {
	err := p.kill()
	p.grpc.CloseIdleConnections()
	p.gateway.CloseIdleConnections()
	return errors.Join(err, p.egress.Close(), p.work.Remove(), p.data.Remove())
}
