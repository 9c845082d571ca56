package trial

import "slices"

// fixedPorts returns the ports on which the subject listens without having been told them. Another trial of it could
// not have them at the same time.
func (t *trial) fixedPorts() []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.subject == nil {
		return nil
	}
	return slices.DeleteFunc(t.subject.process.Ports(t.ctx), func(port int) bool { return slices.Contains(t.subject.ports, port) })
}
