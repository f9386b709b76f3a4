package report

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// tables is a result's JSON laid out for reading. It has every field, in the same order.
type tables struct {
	Settings, Figures []field
	Lists             []list
}

type field struct{ Name, Value string }

// list is a JSON array, with a row for each element.
type list struct {
	Name string
	Rows [][]field
}

func tabulate(result any, settingKeys []string) (tables, error) {
	var t tables
	data, err := json.Marshal(result)
	if err != nil {
		return t, err
	}
	dec := json.NewDecoder(bytes.NewReader(data))
	dec.UseNumber()
	fields, err := t.flatten(dec, "")
	for _, f := range fields {
		if slices.Contains(settingKeys, strings.ReplaceAll(f.Name, " ", "_")) {
			t.Settings = append(t.Settings, f)
		} else {
			t.Figures = append(t.Figures, f)
		}
	}
	return t, err
}

// flatten reads one JSON value and returns its scalars, each named by its path. Arrays go to t.Lists.
func (t *tables) flatten(dec *json.Decoder, name string) ([]field, error) {
	token, err := dec.Token()
	if err != nil {
		return nil, err
	}
	switch value := token.(type) {
	case json.Number:
		return []field{{name, groupDigits(value.String())}}, nil
	case string:
		return []field{{name, value}}, nil
	case bool:
		if value {
			return []field{{name, "yes"}}, nil
		}
		return []field{{name, "no"}}, nil
	case json.Delim:
		if value == '[' {
			return nil, t.readArray(dec, name)
		}
		return t.readObject(dec, name)
	}
	return nil, nil
}

func (t *tables) readObject(dec *json.Decoder, name string) (fields []field, err error) {
	if name != "" {
		name += ", "
	}
	for dec.More() {
		token, err := dec.Token()
		if err != nil {
			return nil, err
		}
		key, _ := token.(string)
		inner, err := t.flatten(dec, name+strings.ReplaceAll(key, "_", " "))
		if err != nil {
			return nil, err
		}
		fields = append(fields, inner...)
	}
	_, err = dec.Token() // the closing brace
	return fields, err
}

func (t *tables) readArray(dec *json.Decoder, name string) error {
	var rows [][]field
	for dec.More() {
		row, err := t.flatten(dec, "")
		if err != nil {
			return err
		}
		rows = append(rows, row)
	}
	if len(rows) > 0 {
		t.Lists = append(t.Lists, list{name, rows})
	}
	_, err := dec.Token() // the closing bracket
	return err
}

// groupDigits puts commas between the thousands of a decimal number.
func groupDigits(number string) string {
	start := len(number) - len(strings.TrimPrefix(number, "-"))
	end := len(number) - len(strings.TrimLeft(number[start:], "0123456789"))
	for i := end - 3; i > start; i -= 3 {
		number = number[:i] + "," + number[i:]
	}
	return number
}
