package standalone

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v2"
)

// formatVersion is that of the config, key and epoch files. A release reads every version up to its own.
const formatVersion = 1

// MaxFileSize bounds each file that is read.
const MaxFileSize = 256 << 10

// errNewer is no damage, so the file must be left as it is.
var errNewer = errors.New("it was written for a newer release")

var unknownKey = regexp.MustCompile(`field (.*) not found in type .*`)

// decode reads one YAML document of this release's format, and refuses unknown and repeated keys.
func decode[T configFile | keyFile | epochFile](in io.Reader, into *T) error {
	text, err := io.ReadAll(io.LimitReader(in, MaxFileSize+1))
	if err != nil {
		return err
	}
	if len(text) > MaxFileSize {
		return fmt.Errorf("larger than %d KiB", MaxFileSize>>10)
	}
	// The version comes first, since a newer file's keys would all look like mistakes.
	var head struct{ Version int }
	if err := yaml.Unmarshal(text, &head); err != nil {
		return plain(err)
	}
	if head.Version > formatVersion {
		return fmt.Errorf("version: %d: %w; this one reads version %d", head.Version, errNewer, formatVersion)
	}
	documents := yaml.NewDecoder(bytes.NewReader(text))
	documents.SetStrict(true)
	if err := documents.Decode(into); err != nil && !errors.Is(err, io.EOF) {
		return plain(err)
	}
	if head.Version < 1 {
		return fmt.Errorf(`version: missing; begin the file with "version: %d"`, formatVersion)
	}
	for {
		var more *struct{} // stays nil for an empty document
		if err := documents.Decode(&more); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil || more != nil {
			return errors.New("a second document follows ---, and there may be only one")
		}
	}
}

var goType = regexp.MustCompile(`cannot unmarshal !!(\w+)( .*)? into (.*)`)

// plain rewords the library's errors, which speak of Go's types.
func plain(err error) error {
	var mistakes *yaml.TypeError
	if !errors.As(err, &mistakes) {
		return errors.New(strings.TrimPrefix(err.Error(), "yaml: "))
	}
	var all []error
	for _, text := range mistakes.Errors {
		text = unknownKey.ReplaceAllString(text, `unknown key "$1"`)
		if before, _, repeated := strings.Cut(text, " already set in type"); repeated {
			text = strings.Replace(before, "field ", "key ", 1) + " is given twice"
		}
		if parts := goType.FindStringSubmatch(text); parts != nil {
			text = strings.TrimSuffix(text, parts[0]) + "want " + describeType(parts[3])
			if parts[1] == "str" { // it may be a number in quotes
				text += ", not the text" + parts[2]
			}
		}
		all = append(all, errors.New(strings.Map(printable, text)))
	}
	return errors.Join(all...)
}

func describeType(goType string) string {
	switch {
	case strings.HasPrefix(goType, "[]"):
		return "a list"
	case goType == "bool":
		return "true or false"
	case goType == "time.Duration":
		return "a duration such as 2s"
	case strings.HasPrefix(goType, "int") || goType == "membership.Epoch":
		return "a whole number"
	case strings.HasPrefix(goType, "struct") || strings.HasPrefix(goType, "standalone."):
		return "keys and values"
	}
	return "text"
}

func printable(r rune) rune {
	if unicode.IsPrint(r) {
		return r
	}
	return '?'
}
