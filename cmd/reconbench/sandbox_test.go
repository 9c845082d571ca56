package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/reconbench/reconbench/bench/scaffold"
)

// managedSubject takes all but its flags from the manifests: its configuration, its certificate and its webhooks' port.
const managedSubject = `
build: [sh, build.sh, "{{.Bin}}"]
deploy: [../config]
manager: gadget-manager
run: ["{{.Bin}}", "{{.Args}}", %s]
namespace: gadget-system
serviceAccount: gadget-manager
`

func newManagedGadget(flags ...string) operator {
	GinkgoHelper()
	project := newGadget("")
	writeFile(filepath.Join(project.dir, scaffold.Dir, scaffold.SubjectName), fmt.Sprintf(managedSubject, `"`+strings.Join(flags, `", "`)+`"`))
	return project
}

// usersServer counts as reached if a connection waits for it.
type usersServer struct{ *net.TCPListener }

func listenAsUser(host string) usersServer {
	GinkgoHelper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.ParseIP(host)})
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(listener.Close)
	return usersServer{listener}
}

func (s usersServer) port() string { return fmt.Sprint(s.Addr().(*net.TCPAddr).Port) }

func (s usersServer) reached() bool {
	Expect(s.SetDeadline(time.Now().Add(100 * time.Millisecond))).To(Succeed())
	conn, err := s.Accept()
	return err == nil && conn.Close() == nil
}

var _ = Describe("a subject that runs as its Pod would", long, func() {
	It("has its Pod's files, objects and lease, and is measured with each revision's flags", func() {
		key := fmt.Sprint("/gadget-key-", os.Getpid())
		project := newManagedGadget("--key="+key, "--dial=traces.observability.svc:4317")
		project.edit(scaffold.Dir+"/"+scaffold.SubjectName, "deploy:", "secrets: [LICENCE]\ndeploy:")
		// With Pods among the children, the history begins with the manager's own.
		project.edit(scaffold.Dir+"/"+scaffold.WorkloadName, "children: {", "children: {pod: {apiVersion: v1, kind: Pod, required: false}, ")
		project.edit("config/manager.yaml", "--gets=0", "--gets=3")
		Eventually(start(project.dir, strings.Fields("compare --base main --quick --out out"+noSearch+tolerateLag)...)).Should(gexec.Exit())

		o := open(filepath.Join(project.dir, "out"))
		Expect(o.Violations).To(BeEmpty())
		Expect(o.faults()).To(BeEmpty())
		Expect(strings.Count(o.log(), "admitted true")).To(Equal(4))
		gets := o.medians("api/get/configmaps", "populate")
		Expect(gets[1]-gets[0]).To(BeNumerically(">=", 4*3), "three for each Gadget")
		expectNoPassword(o.folder.Dir)
		Expect(key).NotTo(BeAnExistingFile())
		Expect(o.log()).To(ContainSubstring("no such host"))
		Expect(o.Warnings).NotTo(ContainElement(ContainSubstring("real application")), "a failed look-up is no sign of one")
	})

	It("is kept from the user's servers without namespaces too, but for those that it is given", func() {
		GinkgoT().Setenv("RECONBENCH_SANDBOX", "landlock")
		// The second Pod of the cluster gets this address, as a server on every interface would have it too.
		atPod, database := listenAsUser("127.64.0.2"), listenAsUser("127.0.0.1")
		project := newManagedGadget("--limits="+atPod.port(), "--dial=localhost:"+database.port())
		session := start(project.dir, strings.Fields("run --quick --out out "+tolerateLag)...)
		Eventually(session).Should(gexec.Exit(0))
		o := open(filepath.Join(project.dir, "out"))
		Expect(o.Violations).To(BeEmpty())
		Expect(o.log()).To(ContainSubstring(atPod.Addr().String() + ": connect: connection refused"))
		Expect([]bool{atPod.reached(), database.reached()}).To(HaveEach(BeFalse()))
		Expect(o.Warnings).To(ContainElements(ContainSubstring("dialled the Pod app on port "+atPod.port()), ContainSubstring("could not create endpoints")))

		allowed := "loopbackPorts: [" + database.port() + "]"
		Expect(string(session.Err.Contents())).To(ContainSubstring(allowed))
		project.edit(scaffold.Dir+"/"+scaffold.SubjectName, "deploy:", allowed+"\ndeploy:")
		Eventually(start(project.dir, strings.Fields("run --quick --out again "+tolerateLag)...)).Should(gexec.Exit(0))
		Expect([]bool{atPod.reached(), database.reached()}).To(Equal([]bool{false, true}))
	})
})
