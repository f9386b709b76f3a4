package worker

import "sync"

// pool runs each slot that it is given at once, on as few goroutines as that takes. A goroutine that takes a slot
// wakes one more if slots are waiting. So a handler that blocks holds up no other, while tiny jobs share a
// few goroutines, which spares each a switch and a stack.
type pool struct {
	idle chan struct{} // wakes a goroutine; closing it ends them all

	mu      sync.Mutex
	waiting []*slot
	waking  bool // a goroutine is on its way to take a slot
}

func (p *pool) add(slots []*slot) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = append(p.waiting, slots...)
	p.wakeOne()
}

// wakeOne needs mu.
func (p *pool) wakeOne() {
	if p.waking || len(p.waiting) == 0 {
		return
	}
	p.waking = true
	select {
	case p.idle <- struct{}{}:
	default:
		go p.work()
	}
}

func (p *pool) work() {
	for isOpen := true; isOpen; _, isOpen = <-p.idle {
		for sl := p.take(true); sl != nil; sl = p.take(false) {
			sl.run()
		}
	}
}

func (p *pool) take(justWoken bool) *slot {
	p.mu.Lock()
	defer p.mu.Unlock()
	if justWoken {
		p.waking = false
	}
	if len(p.waiting) == 0 {
		return nil
	}
	sl := p.waiting[0]
	p.waiting[0] = nil
	p.waiting = p.waiting[1:]
	p.wakeOne()
	return sl
}

// close ends each goroutine once it has nothing to run.
func (p *pool) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.waiting = nil
	close(p.idle)
}
