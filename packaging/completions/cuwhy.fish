function __cuwhy_offers
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    $words[1] completion words -- $words[2..-1] "$typed" 2>/dev/null
end
complete -c cuwhy -a '(__cuwhy_offers)'
