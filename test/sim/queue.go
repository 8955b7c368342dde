package sim

import "time"

// A real server turns away what has queued for longestWait, and the prober retries until its own time runs out.
const longestWait, requestTimeout = 15 * time.Second, 25 * time.Second

// queue is an API server that has only so much time. The probers wait in one
// lane and the controller in another, and the two take turns.
type queue struct {
	world *World
	// cost is the time that a write takes, or zero for no limit.
	cost                time.Duration
	probers, controller []job
	turn                int
	busy                bool
}

type job struct {
	since, cost   time.Duration
	serve, refuse func()
}

// SetCapacity lets the API server take so many writes a second, or with zero any number.
func (a *API) SetCapacity(writes float64) {
	a.world.recordHistory()
	if a.queue.cost = 0; writes > 0 {
		a.queue.cost = time.Duration(float64(time.Second) / writes)
	}
}

// weight is a request's cost in writes.
type weight float64

const reading, writing weight = 0.5, 1

// join runs serve once the request has had its turn. The controller's, which have no refuse, wait as long as it takes.
func (q *queue) join(w weight, serve, refuse func()) {
	if q.cost == 0 {
		serve()
		return
	}
	lane := &q.probers
	if refuse == nil {
		lane = &q.controller
	}
	*lane = append(*lane, job{q.world.now, time.Duration(weight(q.cost) * w), serve, refuse})
	if !q.busy {
		q.work()
	}
}

func (q *queue) work() {
	w := q.world
	for ; len(q.probers) > 0 && w.now-q.probers[0].since > longestWait; q.probers = q.probers[1:] {
		w.After(q.probers[0].since+requestTimeout-w.now, q.probers[0].refuse)
	}
	lane := &q.probers
	if q.turn++; len(q.probers) == 0 || len(q.controller) > 0 && q.turn%2 == 0 {
		lane = &q.controller
	}
	if q.busy = len(*lane) > 0; !q.busy {
		return
	}
	next := (*lane)[0]
	*lane = (*lane)[1:]
	w.After(next.cost, func() {
		w.recordQueueWait(w.now - next.since)
		next.serve()
		q.work()
	})
}
