// Package codec turns jobs, ids and names into the text that package layout describes, and reads the scripts' replies.
package codec

import (
	"fmt"
	"reflect"
	"strconv"
	"sync"
	"time"

	"github.com/ninesharp/ninesharp/internal/layout"
)

// Never is the wait until something that is not going to happen.
const Never = time.Duration(1<<63 - 1)

// Wait reads a number of microseconds, or -1 for Never.
func Wait(micros int64) time.Duration {
	if micros < 0 {
		return Never
	}
	return time.Duration(micros) * time.Microsecond
}

// DecodeReply fills what target points to from a script's reply. It fails if the reply has another shape.
//
// A struct is read from a list of names and values, or if it is one of package layout from its text. A map is read
// from a list of keys and values, a time.Time from milliseconds, and a time.Duration as Wait does.
func DecodeReply(reply, target any) error { return decodeValue(reply, reflect.ValueOf(target).Elem()) }

func decodeValue(value any, target reflect.Value) error {
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	switch value := value.(type) {
	case int64:
		return decodeNumber(value, target)
	case string:
		return decodeText(value, target)
	case []any:
		return decodeList(value, target)
	}
	return mismatch(value, target)
}

func mismatch(value any, target reflect.Value) error {
	return fmt.Errorf("expected %s, got %T", target.Type(), value)
}

func decodeNumber(n int64, target reflect.Value) error {
	switch {
	case target.Type() == reflect.TypeFor[time.Time]():
		target.Set(reflect.ValueOf(time.UnixMilli(n).UTC()))
	case target.Type() == reflect.TypeFor[time.Duration]():
		target.SetInt(int64(Wait(n)))
	case target.Kind() == reflect.Bool:
		target.SetBool(n != 0)
	case target.CanInt():
		target.SetInt(n)
	default:
		return mismatch(n, target)
	}
	return nil
}

func decodeText(text string, target reflect.Value) error {
	switch {
	case target.Kind() == reflect.String:
		target.SetString(text)
		return nil
	case target.Kind() == reflect.Struct:
		return layout.Decode(text, target.Addr().Interface())
	}
	n, err := strconv.ParseInt(text, 10, 64) // Redis answers with some numbers as text
	if err != nil {
		return mismatch(text, target)
	}
	return decodeNumber(n, target)
}

func decodeList(list []any, target reflect.Value) error {
	switch {
	case target.Kind() == reflect.Slice:
		target.Set(reflect.MakeSlice(target.Type(), len(list), len(list)))
		for i, item := range list {
			if err := decodeValue(item, target.Index(i)); err != nil {
				return err
			}
		}
		return nil
	case len(list)%2 == 0 && target.Kind() == reflect.Struct:
		return decodeStruct(list, target)
	case len(list)%2 == 0 && target.Kind() == reflect.Map:
		return decodeMap(list, target)
	}
	return mismatch(list, target)
}

func decodeMap(list []any, target reflect.Value) error {
	target.Set(reflect.MakeMapWithSize(target.Type(), len(list)/2))
	key, value := reflect.New(target.Type().Key()).Elem(), reflect.New(target.Type().Elem()).Elem()
	for i := 0; i < len(list); i += 2 {
		if err := decodeValue(list[i], key); err != nil {
			return err
		}
		if err := decodeValue(list[i+1], value); err != nil {
			return err
		}
		target.SetMapIndex(key, value)
	}
	return nil
}

func decodeStruct(list []any, target reflect.Value) error {
	fields := fieldsByName(target.Type())
	for i := 0; i < len(list); i += 2 {
		name, _ := list[i].(string)
		index, known := fields[name]
		if !known {
			return fmt.Errorf("%s has no field %.40q", target.Type(), name)
		}
		if err := decodeValue(list[i+1], target.Field(index)); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

var fieldCache sync.Map // of fieldsByName

func fieldsByName(t reflect.Type) map[string]int {
	if fields, cached := fieldCache.Load(t); cached {
		return fields.(map[string]int)
	}
	fields := map[string]int{}
	for i := range t.NumField() {
		fields[layout.LuaName(t.Field(i).Name)] = i
	}
	fieldCache.Store(t, fields)
	return fields
}
