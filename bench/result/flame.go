package result

// Flame is the call tree behind a metric at a phase, with every side's amounts on one tree.
type Flame struct {
	Metric string
	Phase  string
	Unit   Unit
	// Trials counts, for each side, the trials whose profiles were averaged. A side with 0 was not measured.
	Trials []int
	// Root has no function, and holds the totals.
	Root Frame
	// Own has each function's own amount, as a [Cause] counts it. They are in order of name, and have no children.
	Own []Frame
}

// Frame is a function in a [Flame], reached through the frames above it.
type Frame struct {
	Function string
	// Values has an entry for each side. It includes the children, and the callees that were too small to list.
	Values   []float64
	Children []Frame
}
