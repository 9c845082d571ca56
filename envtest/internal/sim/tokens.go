package sim

import (
	"context"
	"maps"
	"time"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/tools/cache"
)

// tokenLifetime stands for a token that never expires.
const tokenLifetime = 365 * 24 * time.Hour

// addTokens fills the Secrets that ask for a ServiceAccount's token, and deletes those whose account is absent.
func (c *cluster) addTokens() {
	tokens := builtIn(c, c.CoreV1().RESTClient(), "secrets", namespaced, &corev1.Secret{}, func(secret *corev1.Secret) []string {
		return []string{cache.NewObjectName(secret.Namespace, secret.Annotations[corev1.ServiceAccountNameKey]).String()} // under its account
	})
	tokens.source = cache.NewListWatchFromClient(tokens.group, "secrets", "", fields.OneTermEqualSelector("type", string(corev1.SecretTypeServiceAccountToken)))
	l := reconcile(c.tasks, tokens, unlessDeleted(func(ctx context.Context, secret *corev1.Secret) (time.Duration, error) {
		return 0, c.syncToken(ctx, tokens, secret)
	}))
	c.accounts.handle(func(old, now *corev1.ServiceAccount) { wake(l, tokens.find(keyOf(latest(old, now)))...) })
}

func (c *cluster) syncToken(ctx context.Context, tokens mirror[*corev1.Secret], secret *corev1.Secret) error {
	accounts := c.CoreV1().ServiceAccounts(secret.Namespace)
	account, err := accounts.Get(ctx, secret.Annotations[corev1.ServiceAccountNameKey], metav1.GetOptions{}) // The mirror may be behind.
	switch uid := secret.Annotations[corev1.ServiceAccountUIDKey]; {
	case apierrors.IsNotFound(err), err == nil && uid != "" && uid != string(account.UID):
		return tokens.remove(ctx, secret)
	case err != nil, len(secret.Data[corev1.ServiceAccountTokenKey]) > 0:
		return err
	}
	request, err := accounts.CreateToken(ctx, account.Name, &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{
		ExpirationSeconds: new(int64(tokenLifetime.Seconds())),
		BoundObjectRef:    &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: secretKind.Kind, Name: secret.Name, UID: secret.UID},
	}}, metav1.CreateOptions{})
	if err != nil {
		return err
	}
	secret = withData(secret, map[string][]byte{
		corev1.ServiceAccountTokenKey: []byte(request.Status.Token), corev1.ServiceAccountRootCAKey: c.serverCA, corev1.ServiceAccountNamespaceKey: []byte(secret.Namespace),
	})
	secret.Annotations[corev1.ServiceAccountUIDKey] = string(account.UID)
	return tokens.update(ctx, secret)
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
