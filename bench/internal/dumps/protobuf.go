package dumps

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/pprof/profile"
	"google.golang.org/protobuf/encoding/protowire"

	"github.com/reconbench/reconbench/bench/internal/profiles"
)

// maxRecords bounds memory, since two bytes of protobuf can become a hundred.
const maxRecords = 2_000_000

// records counts, up to a limit, the leading fields that a pprof message may have, and returns what follows them.
func records(data []byte, limit int) (count int, rest []byte) {
	for ; count < limit; count++ {
		number, kind, n := protowire.ConsumeField(data)
		// Fields 1 to 6 are tables and 11 is the period's type. The others, up to 15, are numbers, and 13 may be packed.
		message := number <= 6 || number == 11
		if n < 0 || number > 15 || (kind == protowire.BytesType) != message && number != 13 ||
			kind != protowire.BytesType && kind != protowire.VarintType {
			break
		}
		data = data[n:]
	}
	return count, data
}

// resemblesProtobuf asks for a control character too, because text can pass for a few fields by chance.
func resemblesProtobuf(data []byte) bool {
	const enough = 3
	count, _ := records(data, enough)
	return count == enough && slices.Contains(data[:min(len(data), 32)], 0x08)
}

func parseProtobuf(data []byte) (*profiles.Profile, error) {
	if count, rest := records(data, maxRecords); count == maxRecords {
		return nil, errors.New("it is over the limit of 2 million records")
	} else if len(rest) > 0 {
		return nil, truncated("its protobuf breaks off after %d bytes", len(data)-len(rest))
	}
	parsed, err := profile.ParseUncompressed(data)
	if err == nil {
		err = parsed.CheckValid()
	}
	if err != nil {
		return nil, fmt.Errorf("it is a truncated or damaged pprof file: %w", err)
	}
	p, err := profiles.Convert(parsed)
	if err != nil {
		return nil, err
	}
	if !p.Has(profiles.Goroutines) && !p.Has(profiles.InuseObjects, profiles.InuseSpace) {
		return nil, unrelatedError(fmt.Sprintf("it is a profile of %.60q, not a goroutine or heap profile", strings.Join(p.Types, ", ")))
	}
	// net/http/pprof gives a duration only to the difference of two profiles, which may have no negative value.
	if parsed.DurationNanos > 0 {
		return nil, unrelatedError(fmt.Sprintf("it is a delta profile, of what changed in %s: capture it again without seconds=",
			time.Duration(parsed.DurationNanos).Round(time.Second/10)))
	}
	for _, s := range p.Stacks {
		if slices.ContainsFunc(s.Values, func(v int64) bool { return v < 0 }) {
			return nil, unrelatedError("it has negative values, so it is a difference of two profiles: give the profiles themselves")
		}
	}
	if len(parsed.Location) > 0 && len(parsed.Function) == 0 {
		return nil, errors.New("it has no function names: symbolize it with go tool pprof -proto and the program's binary")
	}
	return p, nil
}
