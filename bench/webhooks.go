package bench

import (
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"

	"github.com/reconbench/reconbench/bench/internal/webhook"
)

// hasWebhookPort is false if the apiserver could not reach the subject, whatever it serves.
func (s Subject) hasWebhookPort() bool { return s.WebhookPort != 0 || s.uses("Webhook") }

func (s Subject) needsCertificate() bool {
	container, _ := s.container() // The subject has been validated.
	return s.hasWebhookPort() || s.CertSecret != "" || s.uses("CertDir") || len(container.Certificates()) > 0
}

func (o Options) validateWebhooks() error {
	for _, side := range o.Sides {
		if len(side.Webhooks) > 0 && !side.hasWebhookPort() {
			return fmt.Errorf("the side %s has the webhooks %s, and no port for them: pass it {{.WebhookPort}}, or set webhookPort to its own",
				side.Name, side.Webhooks[0].GetName())
		}
	}
	return nil
}

// pointWebhooks returns, by name, the hooks of each side that needs a certificate. If none does, front is nil.
func (o Options) pointWebhooks() (front *webhook.Front, hooks map[string]*webhook.Hooks, err error) {
	hooks = map[string]*webhook.Hooks{}
	for _, side := range o.Sides {
		if !side.needsCertificate() {
			continue
		}
		if front == nil {
			if front, err = webhook.Open(); err != nil {
				return nil, nil, err
			}
		}
		var crds []*apiextensionsv1.CustomResourceDefinition
		if side.hasWebhookPort() && o.Existing == nil {
			crds = side.crdsOver(o.Plan.CRDs)
		}
		// Elsewhere the Services' namespace is often a placeholder, and the program cannot know their names.
		byName := side.Namespace != "" || side.CertSecret != ""
		if hooks[side.Name], err = front.Point(crds, side.Webhooks, byName); err != nil {
			front.Close()
			return nil, nil, fmt.Errorf("the side %s: %w", side.Name, err)
		}
	}
	return front, hooks, nil
}
