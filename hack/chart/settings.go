package main

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/peerwatch/peerwatch/internal/detector"
	"github.com/peerwatch/peerwatch/internal/evaluator"
	"github.com/peerwatch/peerwatch/internal/settings"
)

// setting is a flag of one program or of both. One chart value sets it for both, so they cannot differ.
type setting struct {
	key, initial string
	flag         *pflag.Flag
	programs     []string
	schema       schema
}

type settingList []*setting

// binder binds a program's settings at their defaults, and returns the program's own check of them.
type binder func(*pflag.FlagSet) (check func() error)

func bindManager(flags *pflag.FlagSet) func() error {
	c := evaluator.DefaultConfig()
	settings.BindEvaluator(flags, &c)
	var proberIntervals settings.ProberIntervals
	proberIntervals.Bind(flags)
	return func() error { return errors.Join(settings.CheckEvaluator(c), proberIntervals.Check(c)) }
}

func bindProber(flags *pflag.FlagSet) func() error {
	c := detector.DefaultConfig()
	settings.BindDetector(flags, &c)
	return func() error { return settings.CheckDetector(c) }
}

func readSettings() (settingList, error) {
	var list settingList
	for _, program := range []struct {
		name string
		bind binder
	}{{"manager", bindManager}, {"prober", bindProber}} {
		flags := pflag.NewFlagSet(program.name, pflag.ContinueOnError)
		program.bind(flags)
		flags.VisitAll(func(f *pflag.Flag) {
			if i := slices.IndexFunc(list, func(s *setting) bool { return s.flag.Name == f.Name }); i >= 0 {
				list[i].programs = append(list[i].programs, program.name)
				return
			}
			list = append(list, &setting{camelCase(f.Name), f.DefValue, f, []string{program.name}, program.bind.schemaOf(f)})
		})
	}
	for _, s := range list {
		if s.schema == nil {
			return nil, fmt.Errorf("--%s: no schema for flags of type %s", s.flag.Name, s.flag.Value.Type())
		}
	}
	slices.SortFunc(list, func(a, b *setting) int { return strings.Compare(a.key, b.key) })
	return list, nil
}

// schemaOf takes a flag's limits from the program's own complaints, so that they are written once.
func (bind binder) schemaOf(f *pflag.Flag) schema {
	switch f.Value.Type() {
	case "bool":
		return schema{"type": "boolean"}
	case "string":
		return schema{"type": "string"}
	case "float64":
		return schema{"type": "number", "minimum": 0}
	case "durationSlice":
		return schema{"type": "array", "minItems": 1, "items": ref("duration")}
	case "duration":
		if bind.complaint(f.Name, "0s") != "" {
			return ref("positiveDuration")
		}
		return ref("duration")
	case "int", "int32", "int64":
		var low, high int
		if _, err := fmt.Sscanf(bind.complaint(f.Name, "-1"), "be from %d to %d", &low, &high); err == nil {
			return schema{"type": "integer", "minimum": low, "maximum": high}
		}
		return schema{"type": "integer", "minimum": low}
	}
	return nil
}

// complaint is what the program says that a flag must be, if it refuses this value.
func (bind binder) complaint(flag, value string) string {
	flags := pflag.NewFlagSet("", pflag.PanicOnError)
	check := bind(flags)
	_ = flags.Parse([]string{"--" + flag + "=" + value})
	_, must, _ := strings.Cut(fmt.Sprint(check()), "--"+flag+" must ")
	return must
}

var wordStart = regexp.MustCompile(`-.`)

func camelCase(flag string) string {
	return wordStart.ReplaceAllStringFunc(flag, func(s string) string { return strings.ToUpper(s[1:]) })
}

func (list settingList) schema() schema {
	properties := map[string]schema{}
	for _, s := range list {
		s.schema["description"] = s.flag.Usage
		properties[s.key] = s.schema
	}
	return closed(properties)
}

func (list settingList) flagsByProgram() map[string]map[string]string {
	flags := map[string]map[string]string{"manager": {}, "prober": {}}
	for _, s := range list {
		for _, program := range s.programs {
			flags[program][s.key] = s.flag.Name
		}
	}
	return flags
}
