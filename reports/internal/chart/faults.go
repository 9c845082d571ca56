package chart

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"gonum.org/v1/plot/vg"
)

// mark is one numbered label, for the faults that are too close together to have one each.
type mark struct {
	x      vg.Length
	faults []string
}

func (t Timeline) marks(s phaseLayout) []mark {
	const spacing = 14
	faults := slices.Clone(t.Faults)
	slices.SortStableFunc(faults, func(a, b Fault) int { return cmp.Compare(s.x(a.Phase, a.At), s.x(b.Phase, b.At)) })
	var marks []mark
	for _, fault := range faults {
		if x := s.x(fault.Phase, fault.At); len(marks) == 0 || x-marks[len(marks)-1].x >= spacing {
			marks = append(marks, mark{x: x})
		}
		if last := &marks[len(marks)-1]; !slices.Contains(last.faults, fault.What) {
			last.faults = append(last.faults, fault.What)
		}
	}
	return marks
}

func drawMarks(p page, marks []mark, top vg.Length) vg.Length {
	if len(marks) == 0 {
		return top
	}
	for i, m := range marks {
		p.text(valueType(), m.x, top-6, alignCenter, strconv.Itoa(i+1))
		p.FillPolygon(valueType().ink, []vg.Point{{X: m.x - 3, Y: top - 12}, {X: m.x + 3, Y: top - 12}, {X: m.x, Y: top - 17}})
	}
	return top - 19
}

func drawFaultKey(p page, marks []mark, top vg.Length) vg.Length {
	const named = 3
	if len(marks) == 0 {
		return top
	}
	top = p.paragraph(headingType(), top-6, "Faults (dashed, in the colour of their side)")
	for i, m := range marks {
		what := strings.Join(m.faults[:min(named, len(m.faults))], "; ")
		if len(m.faults) > named {
			what += fmt.Sprintf("; and %d more", len(m.faults)-named)
		}
		top = p.paragraph(noteType(), top, fmt.Sprintf("%d: %s", i+1, what))
	}
	return top
}
