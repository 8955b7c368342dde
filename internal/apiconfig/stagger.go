package apiconfig

import (
	"context"
	"time"
)

// runStaggered starts an attempt in each interval, up to maxAttempts, and returns the result of the first that ends. It
// cancels the others, and passes to discard whatever they still return. The context of the first ends only with ctx.
func runStaggered[T any](ctx context.Context, interval time.Duration, maxAttempts int, attempt func(context.Context) (T, error), discard func(T)) (T, error) {
	type result struct {
		index int
		value T
		err   error
	}
	results, returned := make(chan result), make(chan struct{})
	defer close(returned)
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	var cancelFuncs []context.CancelFunc
	for {
		if index := len(cancelFuncs); index < maxAttempts {
			attemptCtx, cancel := context.WithCancel(ctx)
			cancelFuncs = append(cancelFuncs, cancel)
			go func() {
				value, err := attempt(attemptCtx)
				select {
				case results <- result{index, value, err}:
				case <-returned:
					if err == nil {
						discard(value)
					}
				}
			}()
		}
		select {
		case <-ticker.C:
		case first := <-results:
			for index, cancel := range cancelFuncs {
				if index != first.index {
					cancel()
				}
			}
			return first.value, first.err
		}
	}
}
