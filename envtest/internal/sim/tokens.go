package sim

import (
	"context"
	"maps"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/cache"
)

// tokenLifetime stands for a token that never expires.
const tokenLifetime = 365 * 24 * time.Hour

// tokenController fills the Secrets that ask for a ServiceAccount's token, and deletes those whose account is absent.
type tokenController struct {
	*cluster
	loop *loop[cache.ObjectName]
}

func newTokens(c *cluster, t *tasks) *tokenController {
	tc := &tokenController{cluster: c}
	tc.loop = newLoop(t, tc.sync)
	c.tokens.handle(func(old, now *corev1.Secret) { tc.loop.add(cache.MetaObjectToName(latest(old, now))) })
	c.accounts.handle(func(old, now *corev1.ServiceAccount) {
		for _, secret := range c.tokens.find(cache.MetaObjectToName(latest(old, now)).String()) {
			tc.loop.add(cache.MetaObjectToName(secret))
		}
	})
	return tc
}

// tokenKeys files a Secret under its account.
func tokenKeys(secret *corev1.Secret) []string {
	return []string{cache.NewObjectName(secret.Namespace, secret.Annotations[corev1.ServiceAccountNameKey]).String()}
}

func (tc *tokenController) sync(ctx context.Context, name cache.ObjectName) (time.Duration, error) {
	secret, ok := tc.tokens.get(name)
	if !ok || secret.DeletionTimestamp != nil {
		return 0, nil
	}
	accounts := tc.core.ServiceAccounts(secret.Namespace)
	account, err := accounts.Get(ctx, secret.Annotations[corev1.ServiceAccountNameKey], metav1.GetOptions{}) // The mirror may be behind.
	switch uid := secret.Annotations[corev1.ServiceAccountUIDKey]; {
	case apierrors.IsNotFound(err), err == nil && uid != "" && uid != string(account.UID):
		return 0, tc.remove(ctx, secretKind, tc.tokens, secret, metav1.DeleteOptions{})
	case err != nil, len(secret.Data[corev1.ServiceAccountTokenKey]) > 0:
		return 0, err
	}
	request, err := accounts.CreateToken(ctx, account.Name, &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: new(int64(tokenLifetime.Seconds())),
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: secretKind.name, Name: secret.Name, UID: secret.UID},
	}}, metav1.CreateOptions{})
	if err != nil {
		return 0, err
	}
	secret = withData(secret, map[string][]byte{
		corev1.ServiceAccountTokenKey: []byte(request.Status.Token), corev1.ServiceAccountRootCAKey: tc.serverCA, corev1.ServiceAccountNamespaceKey: []byte(secret.Namespace),
	})
	secret.Annotations[corev1.ServiceAccountUIDKey] = string(account.UID)
	return 0, write(ctx, tc.tokens, tc.core.Secrets(secret.Namespace).Update, secret)
}

// withData returns a copy of a Secret that has more data.
func withData(secret *corev1.Secret, data map[string][]byte) *corev1.Secret {
	secret = secret.DeepCopy()
	if secret.Data == nil {
		secret.Data = map[string][]byte{}
	}
	maps.Copy(secret.Data, data)
	return secret
}
