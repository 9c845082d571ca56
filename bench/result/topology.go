package result

// Topology is how one side is put together.
type Topology struct {
	Side string `json:"side"`
	// Source is empty when nothing is known of the side.
	Source      TopologySource `json:"source,omitempty"`
	Informers   []Informer     `json:"informers,omitempty"`
	Controllers []Controller   `json:"controllers,omitempty"`
	// Queues are those that belong to no known controller.
	Queues []Queue `json:"queues,omitempty"`
}

// TopologySource says how a [Topology] is known.
type TopologySource string

// The sources of a topology.
const (
	// Registered is the subject's own record of its wiring.
	Registered TopologySource = "registered"
	// Observed is what its metrics and the tap show. They do not show what feeds what, so it has no handlers.
	Observed TopologySource = "observed"
)

// Informer stands for the informers that differ only in their namespace.
type Informer struct {
	// Kind is, in an observed topology, a watched resource, and all that is known.
	Kind string `json:"kind"`
	// Owner is "manager" for the manager's cache, or "standalone" for a factory beside it.
	Owner    string `json:"owner,omitempty"`
	Selector string `json:"selector,omitempty"`
	// Namespaces has an entry for each informer. An empty one stands for all namespaces.
	Namespaces []string `json:"namespaces,omitempty"`
	// Lazy is set where the first read starts the informer, so that it may never have run.
	Lazy bool `json:"lazy,omitempty"`
	// Process is set, here and on a controller or a queue, if the side has several.
	Process      string `json:"process,omitempty"`
	MetadataOnly bool   `json:"metadataOnly,omitempty"`
	// Transform names what is done to an object before it is cached.
	Transform string    `json:"transform,omitempty"`
	Handlers  []Handler `json:"handlers,omitempty"`
}

// Handler is a listener on an informer.
type Handler struct {
	Name      string `json:"name"`
	Predicate string `json:"predicate,omitempty"`
	// Controller is the one whose queue it feeds, or empty if it acts by itself.
	Controller string `json:"controller,omitempty"`
}

// Controller is a reconciler with its queue and workers.
type Controller struct {
	Name    string `json:"name"`
	Process string `json:"process,omitempty"`
	// Queue is "priority", "classic", [UnknownQueue], or empty if no queue was seen.
	Queue string `json:"queue,omitempty"`
	// Workers is nil if unknown.
	Workers *int `json:"workers,omitempty"`
	// Reconciles is the median over trials of all phases together, or nil if it was not measured.
	Reconciles *float64 `json:"reconciles"`
}

// UnknownQueue is a controller's queue that the metrics show without its implementation.
const UnknownQueue = "unknown"

// Queue stands for the work queues of one name.
type Queue struct {
	Name    string `json:"name"`
	Process string `json:"process,omitempty"`
	// Count is how many there were at the end of a trial, and Workers how many each has. Both are nil if unknown.
	Count   *int `json:"count,omitempty"`
	Workers *int `json:"workers,omitempty"`
	// Handled is the number of items that were worked off, counted like a controller's reconciles.
	Handled *float64 `json:"handled"`
}
