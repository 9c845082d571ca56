package scaffold

import (
	"path"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench/internal/webhook"
	"github.com/reconbench/reconbench/bench/scaffold/internal/settings"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/internal/pod"
)

var (
	webhookKinds  = []string{"MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"}
	webhookSwitch = regexp.MustCompile(`(?i)^[\w-]*((en|dis)able[\w-]*webhooks?|webhooks?[_-]?(en|dis)abled?)$`)
)

func (p *Project) servesWebhooks() bool {
	return len(p.webhooks) > 0 || p.deploysWebhooks() || slices.ContainsFunc(p.own, func(d definition) bool { return converts(d.crd) })
}

// deploysWebhooks reports whether the deployment leads the apiserver to the manager by itself.
func (p *Project) deploysWebhooks() bool {
	return len(p.deployment.objects.Of(webhookKinds...)) > 0 || slices.ContainsFunc(p.own, func(d definition) bool { return d.deployed && converts(d.crd) })
}

// findWebhooks looks for webhook configurations if the deployment has none. A whole deployment is taken at its word,
// unless the program cannot turn its webhook server off.
func (p *Project) findWebhooks() {
	d := p.deployment
	// The repository's would bring back those that a copy leaves out.
	if len(d.objects.Of(webhookKinds...)) > 0 || d.copied || slices.Contains(d.paths, p.copyPath()) {
		return
	}
	var found []*manifest
	for _, m := range p.repo.manifests {
		// Those with no webhook that has rules are kustomize's patches.
		isWhole := slices.ContainsFunc(m.objects(webhookKinds...), func(o *unstructured.Unstructured) bool {
			return slices.ContainsFunc(webhook.Of(o), func(hook map[string]any) bool { return hook["rules"] != nil })
		})
		if isWhole && unlikeliness(p.dir, m.path) < exampleScore && (len(found) == 0 || path.Dir(m.path) == path.Dir(found[0].path)) {
			found = append(found, m)
		}
	}
	if len(found) == 0 {
		return
	}
	registers := p.program.Names["NewWebhookManagedBy"] || p.program.Names["GetWebhookServer"]
	turnedOff := slices.Contains(d.container().Env, corev1.EnvVar{Name: settings.WebhookSwitch, Value: "false"})
	if turnedOff || d.hasRoles() && (!registers || len(p.program.TextsLike(webhookSwitch)) > 0) {
		p.notes.Add("The deployment does not install the webhooks in %s, so they are off. To measure them, give --manifests a deployment that does.", p.repo.typed(found[0].path))
		return
	}
	p.webhooks = found
}

// dropForeignWebhooks leaves out the webhooks that another Deployment serves, since a trial has one webhook server.
func (p *Project) dropForeignWebhooks() {
	d, server := p.deployment, p.webhookServer()
	dropped := d.dropWebhooks(func(service string) bool {
		return !d.selects(service, server) && slices.ContainsFunc(p.managers(d.objects), func(m *manager) bool { return d.selects(service, m) })
	})
	if len(dropped) > 0 {
		p.notes.Add("Left out the webhooks of the Service %s, which lead to another program than %s.", strings.Join(dropped, " and "), server)
	}
}

// dropWebhooks leaves out the admission configurations and conversions that call some Services, and returns those.
func (d *deployment) dropWebhooks(unwanted func(service string) bool) (dropped []string) {
	isUnwanted := func(hook map[string]any) bool {
		name, _, _ := unstructured.NestedString(hook, "clientConfig", "service", "name")
		if unwanted(name) && !slices.Contains(dropped, name) {
			dropped, d.copied = append(dropped, name), true
		}
		return unwanted(name)
	}
	d.objects = slices.DeleteFunc(d.objects, func(o *unstructured.Unstructured) bool {
		if hook, converts, _ := unstructured.NestedMap(o.Object, "spec", "conversion", "webhook"); converts && isUnwanted(hook) {
			unstructured.RemoveNestedField(o.Object, "spec", "conversion")
		}
		return webhook.IsConfiguration(o) && slices.ContainsFunc(webhook.Of(o), isUnwanted)
	})
	return dropped
}

// certSecret returns the mounted Secret in which the operator keeps a certificate of its own making, if it does.
func (p *Project) certSecret() string {
	container := p.deployment.container()
	own, _ := lists.Find(container.Certificates(), func(ref pod.Ref) bool {
		data, deployed := container.Data[ref]
		return deployed && len(data) == 0 || p.program.Uses("/cert-controller/") // It is deployed empty, for the operator to fill.
	})
	return own.Name
}
