package main

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/reconbench/reconbench/bench"
	"github.com/reconbench/reconbench/bench/sweep"
	"github.com/reconbench/reconbench/internal/lists"
	"github.com/reconbench/reconbench/topologies"
)

// The prefixes that say which is meant by a key that is both a parameter and a knob.
const (
	paramPrefix = "param:"
	knobPrefix  = "knob:"
)

type sweepFlags struct {
	runFlags
	// sweep has the flags that are options as they stand.
	sweep sweep.Options
	vary  []string
}

func (f *sweepFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringArrayVar(&f.vary, "vary", nil, "a workload parameter, a knob or a topology's key, and its values, as `KEY=V1,V2,...`; may be repeated")
	flags.StringArrayVar(&f.sweep.Metrics, "metric", nil, "fit `NAME[@PHASE]` in place of the headlines; may be repeated")
	flags.DurationVar(&f.sweep.Bound, "max-p99", 0,
		fmt.Sprintf("find the capacity: the highest value with p99 convergence within this (default %s for a key named rate)", sweep.DefaultBound))
	flags.IntSliceVar(&f.sweep.SizeFor, "size-for", nil, "estimate memory and CPU for `N1,N2,...` objects, in place of a few round numbers")
	f.registerRounds(cmd)
	flags.Lookup("trials").Usage = "trials for each side at each value"
	flags.Lookup("trials").DefValue = strconv.Itoa(bench.DefaultTrials)
}

func (f *sweepFlags) sweepOptions(args []string) (sweep.Options, error) {
	o := f.sweep
	o.Out, o.Resume = f.run.Out, f.run.Resume
	if len(f.vary) == 0 {
		return o, errors.New("a sweep takes --vary with a key and its values, as in --vary workers=1,10")
	}
	sides, err := lists.TryMap(args, parseSide)
	if err != nil {
		return o, err
	}
	o.Sides = bench.Options{Sides: sides}.SideNames()
	key, values, isKnob, err := f.resolve(f.vary[0], args)
	if o.Key = key; err != nil {
		return o, err
	}
	for _, value := range values {
		flags, typed, setting := f.runFlags, slices.Clone(args), o.Key+"="+value
		if isKnob {
			for i := range typed {
				typed[i] += "," + setting
			}
		} else {
			flags.set = append(slices.Clone(f.set), setting)
		}
		run, err := flags.runOptions(typed)
		if err != nil {
			return o, fmt.Errorf("at %s: %w", setting, err)
		}
		o.Points = append(o.Points, sweep.Point{Value: value, Run: run})
	}
	return o, o.Validate()
}

// searchOptions describes one run of a side against every combination of the values.
func (f *sweepFlags) searchOptions(args []string) (o bench.Options, err error) {
	const mostShapes = 32
	if len(args) != 1 || len(f.sweep.Metrics) > 0 || f.sweep.Bound > 0 || len(f.sweep.SizeFor) > 0 {
		return o, errors.New("several --vary search the shapes of one side, and take no --metric, --max-p99 or --size-for")
	}
	shapes, keys := args, []string{}
	for _, vary := range f.vary {
		key, values, isKnob, err := f.resolve(vary, args)
		switch {
		case err != nil:
			return o, err
		case !isKnob:
			return o, fmt.Errorf("%s is a parameter of the workload, and shapes compare only under the same work: vary it alone, or fix it with --set", key)
		case slices.Contains(keys, key):
			return o, fmt.Errorf("%s is varied twice: give its values to one --vary", key)
		case len(shapes)*len(values) > mostShapes:
			return o, fmt.Errorf("the values make more than %d shapes: leave some out", mostShapes)
		}
		keys, shapes = append(keys, key), slices.Concat(lists.Map(shapes, func(shape string) []string {
			return lists.Map(values, func(value string) string { return shape + "," + key + "=" + value })
		})...)
	}
	return f.runOptions(slices.Concat(args, shapes))
}

// resolve reads a --vary, and decides whether its key is a parameter of the workload or a knob of every side. A key of a topology's file counts as a knob.
func (f *sweepFlags) resolve(vary string, sides []string) (key string, values []string, isKnob bool, err error) {
	typed, values, err := sweep.Parse(vary)
	if err != nil {
		return "", nil, false, fmt.Errorf("--vary: %w", err)
	}
	key, asParam := strings.CutPrefix(typed, paramPrefix)
	key, asKnob := strings.CutPrefix(key, knobPrefix)
	// The key's default need not be valid beside the parameters that are set, so a value of the sweep is tried first.
	with := planFlags{set: append(slices.Clone(f.set), key+"="+values[0])}
	workload := f.workloadFor(sides[0])
	spec, err := with.load(workload)
	if err != nil {
		if spec, err = f.load(workload); err != nil {
			return key, nil, false, err
		}
	}
	params := spec.Params()
	knobs := lists.Map(topologies.Knobs(), func(knob topologies.Knob) string { return knob.Name })
	_, isParam := params[key]
	isParam, isKnob = isParam && !asKnob, (slices.Contains(knobs, key) || strings.Contains(key, ".")) && !asParam
	file := slices.IndexFunc(sides, isSubjectFile)
	sets := func(setting string) bool {
		name, _, _ := strings.Cut(setting, "=")
		return strings.TrimSpace(name) == key
	}
	own := slices.IndexFunc(sides, func(side string) bool { return slices.ContainsFunc(strings.Split(side, ",")[1:], sets) })
	switch {
	case isParam && isKnob && file < 0:
		err = fmt.Errorf("%s is both a parameter of %s and a knob: write %s%[1]s or %[4]s%[1]s", key, workload, paramPrefix, knobPrefix)
	case isParam && slices.ContainsFunc(f.set, sets):
		err = fmt.Errorf("%s is both varied and fixed by --set: leave out one of them", key)
	case isParam:
		return key, values, false, nil
	case !isKnob:
		err = fmt.Errorf("cannot vary %q: the parameters of %s are %s; the knobs are %s",
			typed, workload, cmp.Or(strings.Join(slices.Sorted(maps.Keys(params)), ", "), "none"), strings.Join(knobs, ", "))
	case file >= 0:
		err = fmt.Errorf("%s is a knob of the topologies, and the side %s is a subject file, which has none", key, sides[file])
	case own >= 0:
		err = fmt.Errorf("%s is both varied and fixed by the side %s: leave it out there", key, sides[own])
	}
	return key, values, true, err
}
