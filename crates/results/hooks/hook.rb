# Writes down each result of minitest, test-unit and RSpec. It requires nothing, since Bundler has yet to choose versions.
module GatecrewResults
  # One run's file.
  class Run
    # Nothing, for a run within a run, which is some test's own business.
    def self.begin(runner)
      @current = new(runner) unless @current&.open?
    end

    def initialize(runner)
      @pid = Process.pid
      @file = File.open(File.join(__dir__, "..", "reports", "#{@pid}-#{object_id}.lines"), "ab")
      @file.sync = true
      others = ENV["RUBYOPT"].to_s.split.reject { |option| option.include?("gatecrew-results") }
      ENV["RUBYOPT"] = others.empty? ? nil : others.join(" ")
      write(%("#{runner}"))
    end

    def open?
      !@file.closed?
    end

    def add(status, name)
      quoted = name.to_s.b.gsub(/["\\\x00-\x1f]/n) { |character| format("\\u%04x", character.ord) }
      write(%(["#{status}","#{quoted}"]))
    end

    def finish
      write('"end"')
      @file.close
    end

    def write(line)
      @file.write("#{line}\n") if open? && Process.pid == @pid
    end
  end

  module Minitest
    def start(*)
      @gatecrew_run = Run.begin("minitest")
      super
    end

    def record(result)
      name = "#{result.respond_to?(:klass) ? result.klass : result.class}##{result.name}" if @gatecrew_run
      @gatecrew_run.add(result.passed? ? "passed" : "failed", name) if name && !result.skipped?
      super
    end

    def report(*)
      @gatecrew_run&.finish
      super
    end
  end

  module TestUnit
    def initialize(*)
      super
      run = Run.begin("testunit") or return
      is_left_out = false
      add_listener(::Test::Unit::TestResult::FAULT) do |fault|
        is_left_out ||= fault.class.name.match?(/Omission|Pending/)
      end
      add_listener(::Test::Unit::TestCase::FINISHED_OBJECT) do |test|
        name = "#{test.class.name}##{test.respond_to?(:local_name) ? test.local_name : test.method_name}"
        run.add(test.passed? ? "passed" : "failed", name) unless is_left_out
        is_left_out = false
      end
      add_listener(self.class::FINISHED) { run.finish }
    end
  end

  module RSpec
    def start(*)
      @gatecrew_run = Run.begin("rspec")
      super
    end

    def example_passed(example)
      @gatecrew_run&.add("passed", example.full_description)
      super
    end

    def example_failed(example)
      @gatecrew_run&.add("failed", example.full_description)
      super
    end

    def finish(*)
      @gatecrew_run&.write('"stopped"') if ::RSpec.world.wants_to_quit
      @gatecrew_run&.finish
      super
    end
  end

  watchers = {
    "Minitest::CompositeReporter" => Minitest,
    "Test::Unit::UI::TestRunnerMediator" => TestUnit,
    "RSpec::Core::Reporter" => RSpec
  }
  name_of = Module.instance_method(:name)
  TracePoint.new(:end) do |point|
    watcher = watchers.delete(name_of.bind(point.self).call)
    point.self.prepend(watcher) if watcher
  end.enable
end
