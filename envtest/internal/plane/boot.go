package plane

import (
	"context"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	coreclient "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	crenvtest "sigs.k8s.io/controller-runtime/pkg/envtest"
)

// boot does the part of envtest's Environment.Start that is needed here. The whole would also write webhook
// certificates to a temporary folder, which no sweep could tell from that of a user's own test.
func boot(ctx context.Context, env *crenvtest.Environment) error {
	plane := &env.ControlPlane
	plane.Etcd.StartTimeout, plane.Etcd.StopTimeout = env.ControlPlaneStartTimeout, env.ControlPlaneStopTimeout
	plane.APIServer.StartTimeout, plane.APIServer.StopTimeout = env.ControlPlaneStartTimeout, env.ControlPlaneStopTimeout
	if err := plane.Start(); err != nil {
		return err
	}
	admin, err := plane.AddUser(crenvtest.User{Name: "admin", Groups: []string{"system:masters"}}, &rest.Config{QPS: -1})
	if err != nil {
		return fmt.Errorf("adding the administrator: %w", err)
	}
	env.Config = admin.Config()
	if env.KubeConfig, err = admin.KubeConfig(); err != nil {
		return err
	}
	client, err := coreclient.NewForConfig(env.Config)
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, 30*time.Second, true, func(ctx context.Context) (bool, error) {
		_, err := client.Namespaces().Get(ctx, metav1.NamespaceDefault, metav1.GetOptions{})
		return err == nil, nil
	})
	if err != nil {
		return fmt.Errorf("waiting for the default namespace: %w", err)
	}
	return nil
}
