package admissioncheck

import (
	"context"

	authenticationv1 "k8s.io/api/authentication/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/test/apiserver"
)

// Token asks for a pod's token as its kubelet does. For a pod with no name, the token is bound to nothing.
func Token(ctx context.Context, admin client.Client, pod *corev1.Pod) (string, error) {
	account := &corev1.ServiceAccount{}
	account.Namespace, account.Name = pod.Namespace, pod.Spec.ServiceAccountName
	request := &authenticationv1.TokenRequest{Spec: authenticationv1.TokenRequestSpec{ExpirationSeconds: new(int64(600))}}
	if pod.Name != "" {
		request.Spec.BoundObjectRef = &authenticationv1.BoundObjectReference{APIVersion: "v1", Kind: "Pod", Name: pod.Name, UID: pod.UID}
	}
	err := admin.SubResource("token").Create(ctx, account, request)
	return request.Status.Token, err
}

// As returns a client of the same server that has this token and no other credential.
func As(admin *rest.Config, token string) (client.Client, error) {
	config := rest.AnonymousClientConfig(admin)
	config.BearerToken = token
	return apiserver.NewClient(config)
}
