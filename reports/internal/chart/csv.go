package chart

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"github.com/reconbench/reconbench/reports/internal/plain"
)

// sideColumn heads a column of indexes into a figure's sides. The file has their names, under "side".
const sideColumn = "side index"

var (
	plainNumber = regexp.MustCompile(`^-?\d+(\.\d+)?$`)
	// Where decimals have commas, spreadsheets start a new cell at a semicolon.
	formulaStart = regexp.MustCompile(`(^|;)([ "]*[-=+@－＝＋＠])`)
)

func (f Figure) csv() ([]byte, error) {
	rows := f.Body.rows()
	if column := slices.Index(rows[0], sideColumn); column >= 0 {
		rows[0][column] = "side"
		for _, row := range rows[1:] {
			if side, err := strconv.Atoi(row[column]); err == nil {
				row[column] = f.Sides[side].Name
			}
		}
	}
	for _, row := range rows {
		for i, cell := range row {
			row[i] = escapeFormula(cell)
		}
	}
	var out bytes.Buffer
	if err := csv.NewWriter(&out).WriteAll(rows); err != nil {
		return nil, fmt.Errorf("writing the data of %s: %w", f.Name, err)
	}
	return out.Bytes(), nil
}

// escapeFormula puts an apostrophe before whatever a spreadsheet would take for a formula.
func escapeFormula(cell string) string {
	if plainNumber.MatchString(cell) {
		return cell
	}
	return formulaStart.ReplaceAllString(plain.Clean(cell), "$1'$2")
}

// numberCell writes a number in full, with no exponent.
func numberCell(v float64) string { return strconv.FormatFloat(v, 'f', -1, 64) }

// optionalCell leaves what was not measured empty.
func optionalCell(v *float64) string {
	if v == nil {
		return ""
	}
	return numberCell(*v)
}
