package tap

import (
	"bytes"
	"net/http"
	"regexp"
	"strings"
)

// A 403 also comes from webhooks, quotas and terminating namespaces, so only its message tells that RBAC gave it.
// These match it in JSON, which escapes quotes, and in protobuf.
var (
	denied    = regexp.MustCompile(`forbidden: User \\?"([^"\\]+)\\?" cannot (\w+) `)
	escalated = regexp.MustCompile(`forbidden: user \\?"([^"\\]+)\\?" \(groups=[^)]*\) is attempting to grant RBAC permissions`)
)

// readRefusal notes why the apiserver turned a request down, where a report has to tell.
func (x *exchange) readRefusal(reply *http.Response) error {
	user := x.proxy.holder.Load().User
	forbidden := reply.StatusCode == http.StatusForbidden && user != ""
	invalid := reply.StatusCode == http.StatusUnprocessableEntity && (x.Resource == "endpoints" || x.Resource == "endpointslices")
	if !forbidden && !invalid {
		return nil
	}
	body, err := peekBody(reply)
	switch denial, escalation := denied.FindSubmatch(body), escalated.FindSubmatch(body); {
	case err != nil || bytes.Contains(body, []byte("admission webhook")): // which may quote a refusal that it met itself
	case invalid:
		x.Loopback = bytes.Contains(body, []byte("in the loopback range"))
	case denial != nil && string(denial[1]) == user:
		x.Forbidden = string(denial[2]) // It need not be the request's verb: an apply may need create.
	case escalation == nil || string(escalation[1]) != user:
	case strings.HasSuffix(x.Resource, "bindings"):
		x.Forbidden = "bind"
	default:
		x.Forbidden = "escalate"
	}
	return err
}
