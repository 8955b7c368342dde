package evaluation

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/peerwatch/peerwatch/api/v1alpha1"
	"github.com/peerwatch/peerwatch/controllers/evaluation/adapter"
)

const (
	// writeTimeout outlasts a slow API server, so that its writes are not abandoned and made again.
	writeTimeout = 30 * time.Second
	// retryDelay is how long a failed write keeps its place, which limits the rate of retries.
	retryDelay = 500 * time.Millisecond
)

// performWrite runs on a goroutine of its own. After a conflict it reads the object, so that the next write is decided from that.
func (t *term) performWrite(write adapter.Write) adapter.Outcome {
	ctx, cancel := context.WithTimeout(t.ctx, writeTimeout)
	defer cancel()
	object := write.Object.DeepCopyObject().(client.Object)
	err := t.sendRequest(ctx, write.Verb, object)
	outcome := adapter.Outcome{Stored: err == nil, Conflict: apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) || apierrors.IsNotFound(err)}
	if outcome.Conflict {
		err = t.live.Get(ctx, client.ObjectKeyFromObject(object), object)
	}
	switch {
	case apierrors.IsNotFound(err) && write.Verb != adapter.Create:
	case err != nil:
		t.handleWriteError(write, err)
		return adapter.Outcome{}
	case outcome.Conflict || write.Verb != adapter.Delete:
		object.SetManagedFields(nil)
		outcome.Current = object
	}
	if peer, ok := object.(*v1alpha1.Peer); ok && outcome.Stored {
		recordStatusChange(t.events, peer, write.PreviousStatus)
	}
	return outcome
}

func (t *term) sendRequest(ctx context.Context, verb adapter.Verb, object client.Object) error {
	switch verb {
	case adapter.Create:
		return t.client.Create(ctx, object)
	case adapter.Update:
		return t.client.Update(ctx, object)
	case adapter.Delete:
		return t.client.Delete(ctx, object, client.Preconditions{ResourceVersion: new(object.GetResourceVersion())})
	}
	return t.client.Status().Update(ctx, object)
}

func (t *term) handleWriteError(write adapter.Write, err error) {
	if t.ctx.Err() != nil {
		return
	}
	writeErrorCounter.Inc()
	ctrl.Log.Error(err, "Writing an object", "kind", fmt.Sprintf("%T", write.Object), "name", write.Object.GetName())
	select {
	case <-time.After(retryDelay):
	case <-t.ctx.Done():
	}
}
