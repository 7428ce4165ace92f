<?php
// Reports which lines of the watched files each request runs. `mod.rs` describes the files that it reads and writes.

namespace Proofloop;

final class Collector
{
    private static $thread;
    private static $last;
    /** A router script that `router.php` does not stand in for runs unseen. */
    private static $missesCode;

    public static function start()
    {
        if (function_exists('pcov\start') && ini_get('pcov.enabled')) {
            \pcov\start();
        } elseif (function_exists('xdebug_info') && in_array('coverage', (array) xdebug_info('mode'), true)) {
            xdebug_start_code_coverage(XDEBUG_CC_UNUSED);
        } else {
            return;
        }
        self::$missesCode = PHP_SAPI === 'cli-server' && dirname(get_included_files()[0]) !== __DIR__;
        self::$thread = getmypid() . '-' . microtime();
        self::report(['running' => ['thread' => self::$thread, 'round' => 0]]);
        register_shutdown_function([self::class, 'shutDown']);
    }

    /** Reports now, as no destructor runs after a fatal error, and again after the app's own shutdown functions. */
    public static function shutDown()
    {
        self::reportLines();
        self::$last = new self();
        self::report(['ended' => ['thread' => self::$thread]]);
    }

    public function __destruct()
    {
        self::reportLines();
    }

    private static function reportLines()
    {
        $watched = array_filter(array_map('realpath', explode("\0", file_get_contents(__DIR__ . '/watched'))));
        $files = ini_get('pcov.enabled') ? \pcov\collect(\pcov\inclusive, $watched) : xdebug_get_code_coverage();
        foreach ($watched as $file => $path) {
            if (!isset($files[$path])) {
                continue;
            }
            $spans = ['file' => $file, 'code' => [], 'ran' => []];
            foreach ($files[$path] as $line => $count) {
                if (!self::$missesCode) {
                    $spans['code'][] = [$line, 0, $line + 1, 0];
                }
                if ($count > 0) {
                    $spans['ran'][] = [$line, 0, $line + 1, 0];
                }
            }
            self::report(['spans' => $spans]);
        }
    }

    private static function report(array $entry)
    {
        if (is_writable(__DIR__ . '/log')) {
            file_put_contents(__DIR__ . '/log', json_encode($entry) . "\n", FILE_APPEND);
        }
    }
}

Collector::start();
