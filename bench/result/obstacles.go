package result

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/reconbench/reconbench/internal/history"
)

// readObstacles counts the obstacles in a history, in the order in which each was first met.
func readObstacles(data []byte) ([]Obstacle, error) {
	var obstacles []Obstacle
	for e, err := range history.Skim(bytes.NewReader(data), "forbidden", "loopback", "subresource", "dial") {
		if err != nil {
			return nil, err
		}
		o := obstacleOf(e)
		switch i := slices.IndexFunc(obstacles, o.Like); {
		case o.Cause == "":
		case i < 0:
			obstacles = append(obstacles, o)
		default:
			obstacles[i].Count++
		}
	}
	return obstacles, nil
}

// obstacleOf has no cause if the event is no obstacle.
func obstacleOf(e history.Event) Obstacle {
	switch r, d := e.Request, e.Dial; {
	case r != nil:
		return Obstacle{Cause: causeOf(*r), Verb: cmp.Or(r.Forbidden, r.Verb), Group: r.Group, Resource: r.Resource, Subresource: r.Subresource, Namespace: r.Namespace, Count: 1}
	case d != nil && d.To != nil:
		port := d.Address[strings.LastIndex(d.Address, ":")+1:]
		return Obstacle{Cause: NoContainer, Verb: "dial", Namespace: d.To.Namespace, Dialed: fmt.Sprintf("the %s %s on port %s", d.To.Kind, d.To.Name, port), Count: 1}
	}
	return Obstacle{}
}

func causeOf(r history.Request) ObstacleCause {
	reachesIn := r.Group == "" && (r.Resource == "pods" || r.Resource == "services") &&
		slices.Contains([]string{"exec", "attach", "portforward", "proxy", "log"}, r.Subresource)
	switch {
	case r.Forbidden != "":
		return Forbidden
	case r.Loopback:
		return LoopbackAddress
	case reachesIn && !r.Injected && (r.Status >= http.StatusBadRequest || r.Status == http.StatusNoContent):
		return NoContainer
	}
	return ""
}
