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

// refusal is why the apiserver turned a request down, where a report has to tell.
type refusal struct {
	// forbidden is the verb that the account's roles lack. It need not be the request's: an apply may need create.
	forbidden string
	loopback  bool
}

func (x *exchange) refusalOf(reply *http.Response) (refusal, error) {
	forbidden := reply.StatusCode == http.StatusForbidden && x.proxy.account.User != ""
	invalid := reply.StatusCode == http.StatusUnprocessableEntity && (x.Resource == "endpoints" || x.Resource == "endpointslices")
	if !forbidden && !invalid {
		return refusal{}, nil
	}
	body, err := peekBody(reply)
	switch {
	case err != nil || bytes.Contains(body, []byte("admission webhook")): // which may quote a refusal that it met itself
		return refusal{}, err
	case invalid:
		return refusal{loopback: bytes.Contains(body, []byte("in the loopback range"))}, nil
	}
	if match := denied.FindSubmatch(body); match != nil && string(match[1]) == x.proxy.account.User {
		return refusal{forbidden: string(match[2])}, nil
	}
	if match := escalated.FindSubmatch(body); match == nil || string(match[1]) != x.proxy.account.User {
		return refusal{}, nil
	}
	if strings.HasSuffix(x.Resource, "bindings") {
		return refusal{forbidden: "bind"}, nil
	}
	return refusal{forbidden: "escalate"}, nil
}
