package driver

import "slices"

// order makes an operation wait for the earlier ones on its namespace, if the plan creates that, and an operation on
// such a namespace for the earlier ones in it. It is called in the plan's order.
func (r *run) order(op *operation) {
	switch within := op.Object.Within; {
	case within != nil:
		ns := &r.objects[within.ID]
		op.done = make(chan struct{})
		if ns.latest != nil {
			op.after = []chan struct{}{ns.latest}
		}
		ns.inside = append(slices.DeleteFunc(ns.inside, closed), op.done)
	case op.Object.IsNamespace():
		ns := &r.objects[op.Object.ID]
		op.done = make(chan struct{})
		op.after, ns.inside, ns.latest = ns.inside, nil, op.done
	}
}

// waitForTurn gives up its slot meanwhile, since those that it waits for may need one. They all end with the context.
func (r *run) waitForTurn(op *operation) (waited bool) {
	after := slices.DeleteFunc(op.after, closed)
	if len(after) == 0 {
		return false
	}
	<-r.slots
	for _, done := range after {
		<-done
	}
	r.slots <- struct{}{}
	return true
}

func closed(done chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}
