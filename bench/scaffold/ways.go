package scaffold

import (
	"context"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/reconbench/reconbench/bench/scaffold/internal/settings"
)

// Lack is how far a subject is from being measured in full. A higher one is worse.
type Lack int

// What a trial can show.
const (
	LacksNothing Lack = iota
	LacksMetrics
	// LacksWebhooks is of a subject that is ready, but runs no webhook server.
	LacksWebhooks
	LacksStart
)

// Way is another way to run the operator. Its value completes the sentence "Trying it again …".
type Way string

// The ways.
const (
	flagsFirst    Way = "with the added flags before the container's arguments"
	noWebhooks    Way = "with a copy of its manifests in " + CopyName + " that has no webhooks, since it serves none"
	secureMetrics Way = "with its metrics read over HTTPS"
	foundMetrics  Way = "with its metrics looked for on its other ports"
)

// Ways returns those that may make up for a lack, likeliest first.
func (p *Project) Ways(lack Lack) (ways []Way) {
	// Go's package flag reads no flag after a positional argument.
	args, _ := p.deployment.container().Arguments()
	isPositional := func(word string) bool { return !strings.HasPrefix(word, "-") && !p.program.IsSubcommand(word) }
	flagsMatter := lack == LacksStart || lack == LacksMetrics || lack == LacksWebhooks && p.settings.Sets[settings.WebhookPort]
	if flagsMatter && len(p.settings.Flags) > 0 && slices.ContainsFunc(args, isPositional) {
		ways = append(ways, flagsFirst)
	}
	switch {
	case lack == LacksWebhooks:
		ways = append(ways, noWebhooks)
	case lack == LacksMetrics && p.settings.Sets[settings.Metrics]:
		ways = append(ways, secureMetrics, foundMetrics)
	case lack == LacksMetrics && !p.program.SecureMetrics && p.program.Uses("/metrics/filters"):
		ways = append(ways, foundMetrics) // It adds the token.
	}
	return ways
}

// With returns the project as it is run in another way.
func (p *Project) With(ctx context.Context, way Way) (*Project, error) {
	options := p.options
	options.ways = append(slices.Clone(options.ways), way)
	if way != noWebhooks {
		other := *p
		other.options = options
		return &other, nil
	}
	return Open(ctx, p.repo.abs(p.repo.start), options) // They decide much else.
}

func (p *Project) takes(way Way) bool { return slices.Contains(p.options.ways, way) }

// dropWebhooks leaves out all that the deployment has.
func (p *Project) dropWebhooks() {
	d := p.deployment
	d.objects = slices.DeleteFunc(d.objects, func(o *unstructured.Unstructured) bool {
		_, converts, _ := unstructured.NestedMap(o.Object, "spec", "conversion", "webhook")
		if converts {
			unstructured.RemoveNestedField(o.Object, "spec", "conversion")
		}
		isHook := slices.Contains(webhookKinds, o.GetKind())
		d.copied = d.copied || converts || isHook
		return isHook
	})
	p.notes.add("Left out the webhooks, because the manager served none in the trial. To follow changes to the manifests, " +
		"give --manifests a kustomization without them.")
}
