package layout

import (
	"fmt"
	"reflect"
	"strconv"
	"strings"
)

// Encode returns the text of a struct of this package, other than a Record.
func Encode[T any](v *T) string { return string(Append(nil, v)) }

// Append appends what Encode returns.
func Append[T any](b []byte, v *T) []byte {
	start := len(b)
	b = appendFields(b, reflect.ValueOf(v).Elem())
	for len(b) > start && b[len(b)-1] == '\t' {
		b = b[:len(b)-1]
	}
	return b
}

func appendFields(b []byte, v reflect.Value) []byte {
	for i := range v.NumField() {
		switch field := v.Field(i); {
		case field.Kind() == reflect.Struct:
			b = appendFields(b, field)
			continue
		case field.Kind() == reflect.String:
			b = append(b, field.String()...)
		case field.IsZero():
		case field.Kind() == reflect.Bool:
			b = append(b, '1')
		case field.Kind() == reflect.Float64:
			b = strconv.AppendFloat(b, field.Float(), 'f', 6, 64)
		default:
			b = strconv.AppendInt(b, field.Int(), 10)
		}
		b = append(b, '\t')
	}
	return b
}

// Decode fills the struct that v points to from its text. Its strings share the text's memory.
func Decode(text string, v any) error {
	target := reflect.ValueOf(v).Elem()
	target.SetZero()
	if _, err := decodeFields(text, target, true); err != nil {
		return fmt.Errorf("a stored %s is damaged: %w", target.Type().Name(), err)
	}
	return nil
}

// decodeFields returns the text that is left. In the outermost struct, a last field of text takes all of it.
func decodeFields(text string, v reflect.Value, outermost bool) (rest string, err error) {
	for i := 0; i < v.NumField() && text != "" && err == nil; i++ {
		field := v.Field(i)
		switch {
		case field.Kind() == reflect.Struct:
			text, err = decodeFields(text, field, false)
		case outermost && i == v.NumField()-1 && field.Kind() == reflect.String:
			field.SetString(text)
		default:
			var value string
			value, text, _ = strings.Cut(text, "\t")
			err = decodeField(value, field)
		}
	}
	return text, err
}

func decodeField(text string, field reflect.Value) error {
	if text == "" {
		return nil
	}
	switch field.Kind() {
	case reflect.String:
		field.SetString(text)
	case reflect.Bool:
		field.SetBool(true)
	case reflect.Float64:
		n, err := strconv.ParseFloat(text, 64)
		field.SetFloat(n)
		return err
	default:
		n, err := strconv.ParseInt(text, 10, 64)
		field.SetInt(n)
		return err
	}
	return nil
}

// DecodeRecord is Decode for a Record.
func DecodeRecord(text string) (Record, error) {
	var r Record
	var createdAt string
	r.Class, text, _ = strings.Cut(text, "\n")
	r.Page, text, _ = strings.Cut(text, "\n")
	createdAt, text, _ = strings.Cut(text, "\n")
	r.Options, r.Payload, _ = strings.Cut(text, "\n")
	var err error
	if r.CreatedAt, err = strconv.ParseInt(createdAt, 10, 64); err != nil {
		return r, fmt.Errorf("a stored Record is damaged: %w", err)
	}
	return r, nil
}
